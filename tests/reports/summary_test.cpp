#include "reports/summary.h"

#include <gmock/gmock.h>

#include "reports/series.h"
#include "tests/reports/samples.h"

namespace gemmbench::testing {
namespace {

gemmbench::Run model_run() {
  return {.results = {timed("model=x,shape=Dx2x3,tokens=1,count=10", 1),
                      timed("model=x,shape=Dx2x3,tokens=16,count=10", 4),
                      timed("model=x,shape=Dx2x3,tokens=16,count=10", 2, "other"),
                      timed("model=x,shape=5x5x5", 100), timed("shape=6x6x6", 1000)}};
}

TEST(StepTimes, AddTheFixedRowsToEachDAndCountEachRowOnce) {
  const std::vector<StepTime> steps = step_times(model_run());
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].tokens, 1);
  EXPECT_EQ(steps[0].seconds, 10 * 1 + 100);
  EXPECT_EQ(steps[1].seconds, 10 * 2 + 100);
  EXPECT_EQ(steps[1].gemms, 11);
}

TEST(StepTimes, NeedEveryRowTimed) {
  gemmbench::Run run = model_run();
  run.results[0].status = Status::unsupported;
  ASSERT_EQ(step_times(run).size(), 1);
  EXPECT_EQ(step_times(run)[0].tokens, 16);
  run.results[3].status = Status::wrong;
  EXPECT_TRUE(step_times(run).empty());
}

TEST(StepTimes, AreUnknownForPartOfARun) {
  EXPECT_TRUE(step_times({{.planned_cases = 6}, model_run().results}).empty());
  EXPECT_TRUE(step_times({{.shard_count = 2}, model_run().results}).empty());
}

TEST(FastestKernels, PassOverAFasterWrongOne) {
  const gemmbench::Run run = {
      .results = {timed("shape=1x2x3", 5, "slow"), wrong("shape=1x2x3", "cheat"),
                  timed("shape=1x2x3", 2, "fast"), timed("shape=4x4x4", 1)}};
  const std::vector<Winner> winners = fastest_kernels(run);
  ASSERT_EQ(winners.size(), 1);
  EXPECT_EQ(winners[0].fastest->kernel, "fast");
  EXPECT_EQ(winners[0].runner_up->kernel, "slow");
}

// Histories hold these keys, so this text must never change.
TEST(Series, KeyAndNameAreFixed) {
  const Result result = emulated("name=up,shape=2x3x4,types=bf16,alpha=2");
  EXPECT_EQ(series_key(result),
            "aie|npu2||emulated|array|shape=2x3x4,types=bf16,bf16,f32,layout=nt,alpha=2");
  EXPECT_EQ(series_name(result), "aie/array/up/2x3x4/bf16,bf16,f32/nt/alpha=2/emulated");
}

TEST(Series, OutlivesAFailureARenameAndANewDefaultKernel) {
  Result before = timed("name=a,shape=2x3x4", 1, "old");
  Result after = wrong("name=b,model=x,count=2,shape=2x3x4", "new");
  EXPECT_NE(series_id(before), series_id(after));
  before.default_kernel = after.default_kernel = true;
  before.cache = "cold";
  EXPECT_EQ(series_id(before), series_id(after));
}

TEST(Series, DiffersWithTheConditions) {
  std::vector<Result> results(5, timed("shape=2x3x4", 1));
  results[1].mode = Mode::emulated;
  results[2].prepacked = true;
  results[3].cache = "warm";
  results[4].workload.problem.a.offset = 1;
  for (size_t i = 1; i < results.size(); ++i) {
    EXPECT_NE(series_id(results[i]), series_id(results[0])) << i;
    EXPECT_NE(series_name(results[i]), series_name(results[0])) << i;
  }
}

}  // namespace
}  // namespace gemmbench::testing
