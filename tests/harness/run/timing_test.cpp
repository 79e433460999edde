#include "harness/run/timing.h"

#include <gmock/gmock.h>

#include <thread>

#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

constexpr double ample_s = 1000;

TEST(Timing, TheSummaryIgnoresOutliers) {
  const TimeSummary summary = summarize(std::vector<double>{9, 1000, 10, 11, 8});
  EXPECT_EQ(summary.median_s, 10);
  EXPECT_DOUBLE_EQ(summary.spread, 0.2);
}

TEST(Timing, SteadyTimesStopEarlyAndNoisyOnesGoOn) {
  const Sampler steady = [](int64_t count) { return std::vector<double>(count, 1e-3); };
  EXPECT_EQ(collect_samples(steady, ample_s).seconds.size(), 16);
  const Sampler noisy = [next = 0](int64_t count) mutable {
    std::vector<double> times(count);
    std::ranges::generate(times, [&] { return 1e-3 * (1 + next++ % 4); });
    return times;
  };
  EXPECT_EQ(collect_samples(noisy, ample_s).seconds.size(), 2000);
}

TEST(Timing, ASpentBudgetStillGivesTwoSamples) {
  const Sampler slow = [](int64_t count) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return std::vector<double>(count, 1);
  };
  EXPECT_EQ(collect_samples(slow, 1e-3).seconds.size(), 2);
}

TEST(Timing, DiscardedSamplesAreCountedApart) {
  const Samples samples =
      collect_samples([](int64_t count) { return std::vector<double>(count, -1); }, ample_s);
  EXPECT_THAT(samples.seconds, ::testing::IsEmpty());
  EXPECT_EQ(samples.discarded, 2000);
}

TEST(Timing, AFailedLaunchPassesThrough) {
  const Sampler hung = [](int64_t) -> std::vector<double> { throw TimedOut("hung"); };
  EXPECT_THAT([&] { collect_samples(hung, 1); }, testing::is_refused<TimedOut>("hung"));
}

}  // namespace
}  // namespace gemmbench
