#include "backends/aie/planner.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "backends/aie/emulator/stand_in.h"
#include "backends/aie/emulator/walk.h"
#include "backends/aie/legality.h"
#include "tests/backends/aie/cases.h"

namespace gemmbench::aie {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> reasons(const char* target, const Problem& problem) {
  return illegal_reasons(find_array(target), problem);
}

Problem random_problem(std::mt19937_64& random) {
  const char* types[] = {"f32", "bf16", "f16",        "i8",      "u8,i8", "i16",
                         "i32", "c32",  "bf16,mxfp4", "f16,f32", "f64",   "c64"};
  const auto side = [&] {
    const auto size = static_cast<int64_t>(1 + random() % (uint64_t{1} << random() % 23));
    return random() % 2 == 0 ? size : round_up(size, 256);
  };
  const Shape shape{static_cast<int64_t>(1 + random() % 3), side(), side(), side()};
  return problem_of(to_string(shape), types[random() % std::size(types)]);
}

void expect_sound_stand_in(const Problem& problem, const Schedule& schedule) {
  const std::optional<Shape> shape = stand_in_shape(problem, schedule);
  const Schedule smaller(resized(problem, shape.value_or(problem.shape())), schedule.tiling);
  const Tile& tile = schedule.tiling.tile;
  EXPECT_EQ(smaller.passes(), schedule.passes());
  EXPECT_GE(smaller.chunks(), 1);
  EXPECT_LE(smaller.chunks(), std::min(schedule.chunks(), 1024.0));
  EXPECT_EQ(smaller.shape.m % tile.m, schedule.shape.m % tile.m);
  EXPECT_EQ(smaller.shape.n % tile.n, schedule.shape.n % tile.n);
  EXPECT_EQ(smaller.shape.k % tile.k, schedule.shape.k % tile.k);
}

void expect_legal_plan(const Array& array, const Problem& problem) {
  const Schedule schedule = plan_schedule(array, problem);
  SCOPED_TRACE(fmt::format("{} {}: {}", array.name, to_case(problem), describe(schedule, problem)));
  for (const LaunchKind& kind : schedule.passes()) {
    EXPECT_EQ(walk(array, kind).value_or("legal"), "legal");
    for (const Role role : {Role::a, Role::b, Role::c}) {
      EXPECT_LE(kind.buffer_bytes(role), max_buffer_bytes);
    }
    // Real launches take up to four times their bound.
    EXPECT_LT(4 * time_bound_s(array, kind), watchdog_s);
  }
  EXPECT_EQ(schedule.tiling.chunk.m % schedule.split.parts, 0);
  EXPECT_GE(schedule.waste(), -1e-12);
  expect_sound_stand_in(problem, schedule);
}

void expect_legal_plans(uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  for (int trial = 0; trial < count && !::testing::Test::HasFailure(); ++trial) {
    expect_legal_plan(find_array(trial % 2 == 0 ? "npu1" : "npu2"), random_problem(random));
  }
}

TEST(Legality, AcceptsWhatUpstreamRuns) {
  for (const char* target : {"npu1", "npu2"}) {
    EXPECT_THAT(reasons(target, problem_of("512x512x512", "i16", "layout=nn")), IsEmpty());
    EXPECT_THAT(reasons(target, problem_of("2048x2048x2048", "bf16,bf16,bf16")), IsEmpty());
    EXPECT_THAT(reasons(target, problem_of("384x1792x1536", "bf16", "layout=nn")), IsEmpty());
  }
}

TEST(Legality, NamesEveryFaultOfGemmasLastLayer) {
  EXPECT_THAT(
      reasons("npu1", problem_of("1x256000x3072", "i32")),
      ElementsAre("M=1 is no multiple of 64", "N=256000 exceeds one launch", "no i32 input"));
  EXPECT_THAT(
      reasons("npu2", problem_of("1x256000x3072", "f32")),
      ElementsAre("M=1 is no multiple of 32", "N=256000 exceeds one launch", "no f32 input"));
}

TEST(Legality, NamesFaultsOfForm) {
  const auto of = [](const char* shape, const char* types, const char* more = "") {
    return reasons("npu1", problem_of(shape, types, more));
  };
  EXPECT_THAT(of("16x64x64x1", "bf16"),
              ElementsAre("K=1 is no multiple of 8", "batch=16 needs a loop"));
  EXPECT_THAT(of("64x64x64", "bf16,mxfp4,f16"), ElementsAre("no mxfp4 input", "no f16 output"));
  EXPECT_THAT(of("64x64x64", "i8,i16"), ElementsAre("A and B differ in type"));
  EXPECT_THAT(of("64x64x64", "bf16", "beta=1"), ElementsAre("no alpha or beta"));
  EXPECT_THAT(of("64x64x64", "bf16", "layout=tt"), ElementsAre("A is not dense row-major"));
  EXPECT_THAT(of("64x64x64", "bf16", "ldb=66"), ElementsAre("B is not dense"));
  EXPECT_THAT(of("64x64x64", "bf16", "a_offset=1"), ElementsAre("A is not 4-byte aligned"));
  EXPECT_THAT(of("64x64x131072", "i8"), ElementsAre("K=131072 exceeds one launch"));
  EXPECT_THAT(of("0x64x64", "bf16"), ElementsAre("a size is 0"));
}

TEST(Planner, NoPlanBreaksALimit) {
  expect_legal_plans(1, 400);
}

TEST(PlannerFull, NoPlanBreaksALimit) {
  expect_legal_plans(2, 5000);
}

TEST(Planner, PlansTheLargestSizes) {
  for (const char* shape : {"1125899906842624x1x1", "1x1125899906842624x1", "1x1x1125899906842624",
                            "1125899906842624x1x1x1", "67108864x67108864x67108864"}) {
    expect_legal_plan(find_array("npu2"), problem_of(shape, "f32"));
    EXPECT_FALSE(reasons("npu2", problem_of(shape, "bf16")).empty());
  }
}

TEST(Planner, WastesNothingOnAShapeThatFits) {
  const Schedule schedule = plan_schedule(find_array("npu1"), problem_of("2048x2048x2048", "bf16"));
  EXPECT_EQ(schedule.launches(), 1);
  EXPECT_EQ(schedule.waste(), 0);
  EXPECT_GE(schedule.tiling.tile.k, 32);
  // No better than 16 cores at 128 MACs a cycle and 1.6 GHz, and no worse than IRON's measurement.
  EXPECT_GT(time_bound_s(find_array("npu1"), schedule), 2.6e-3);
  EXPECT_LT(time_bound_s(find_array("npu1"), schedule), 19.4e-3);
}

TEST(Planner, CountsPaddingAndSplittingAsWaste) {
  const Array& array = find_array("npu1");
  EXPECT_DOUBLE_EQ(plan_schedule(array, problem_of("1x1024x1024", "bf16")).waste(), 63.0 / 64);
  EXPECT_DOUBLE_EQ(plan_schedule(array, problem_of("512x512x512", "f32")).waste(), 5.0 / 6);
  EXPECT_DOUBLE_EQ(plan_schedule(array, problem_of("512x512x512", "i32")).waste(), 9.0 / 10);
  EXPECT_DOUBLE_EQ(plan_schedule(array, problem_of("512x512x512", "u8,i8")).waste(), 0);
}

TEST(StandIn, IsOnlyForCasesPastTheBudget) {
  const auto stand_in = [](const Problem& problem) {
    return stand_in_shape(problem, plan_schedule(find_array("npu2"), problem));
  };
  EXPECT_FALSE(stand_in(problem_of("16x128x256x128", "f32")));
  const Shape shape = stand_in(problem_of("1x256000x3072", "f32")).value();
  EXPECT_EQ(shape.m, 1);
  EXPECT_LT(shape.n * shape.k, 256000 * 3072 / 16);
}

}  // namespace
}  // namespace gemmbench::aie
