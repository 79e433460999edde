#include "harness/kernels/tuning.h"

#include <gmock/gmock.h>

namespace gemmbench {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Tuning::Conditions named{};
constexpr Tuning::Conditions open{.open = true};

Result ran(const std::string& kernel, double time_s, const std::string& device = "one") {
  return {.backend = "b", .device = device, .target = "t", .kernel = kernel, .time_s = time_s};
}

Tuning tuned(const std::vector<std::vector<Result>>& runs, Tuning::Conditions conditions = open) {
  Tuning tuning;
  for (const std::vector<Result>& results : runs) {
    tuning.merge(results, conditions);
  }
  return tuning;
}

TEST(Tuning, KeepsTheFastestRightConfigurationOfEachKernel) {
  Result wrong = ran("x[T=3]", 1);
  wrong.status = Status::wrong;
  Result emulated = ran("z", 1);
  emulated.mode = Mode::emulated;
  const Tuning tuning = tuned({{ran("y", 4), ran("x[T=1]", 3), ran("x[T=2]", 2), wrong, emulated}});
  EXPECT_THAT(tuning.preferred(ran("", 0), open), ElementsAre("x[T=2]", "y"));
  EXPECT_THAT(tuning.preferred(ran("", 0), {.prepack = true}), IsEmpty());
}

TEST(Tuning, AnOldWinnerStaysUntilItIsBeatenOrRunsAgain) {
  const Result blank = ran("", 0);
  const Result old = ran("x[T=1]", 1);
  Result broken = old;
  broken.status = Status::crash;
  EXPECT_THAT(tuned({{old}, {ran("x[T=2]", 2)}}).preferred(blank, open), ElementsAre("x[T=1]"));
  EXPECT_THAT(tuned({{old}, {ran("x[T=2]", 2), ran("x[T=1]", 3)}}).preferred(blank, open),
              ElementsAre("x[T=2]"));
  EXPECT_THAT(tuned({{old}, {broken}}).preferred(blank, open), IsEmpty());
}

TEST(Tuning, ARunThatTimesNothingLosesNoWinner) {
  Result untimed = ran("x", 0);
  untimed.time_s.reset();
  EXPECT_THAT(tuned({{ran("x", 1)}, {untimed}}).preferred(untimed, open), ElementsAre("x"));
}

TEST(Tuning, TheBestOfNamedKernelsDoesNotBecomeTheDefault) {
  const Tuning tuning = tuned({{ran("slow", 9)}}, named);
  EXPECT_THAT(tuning.preferred(ran("", 0), named), ElementsAre("slow"));
  EXPECT_THAT(tuning.preferred(ran("", 0), open), IsEmpty());
}

TEST(Tuning, TheDevicesOwnWinnerComesBeforeAnothers) {
  const Tuning tuning = tuned({{ran("x[T=1]", 2), ran("x[T=2]", 1, "two")}});
  EXPECT_THAT(tuning.preferred(ran("", 0), open), ElementsAre("x[T=1]", "x[T=2]"));
}

}  // namespace
}  // namespace gemmbench
