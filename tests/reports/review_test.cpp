#include "reports/history/review.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "reports/history/comparison.h"
#include "tests/reports/samples.h"
#include "tests/testing/environment.h"

namespace gemmbench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::timed;

class ReviewTest : public ::testing::Test {
 protected:
  void night(std::vector<Result> results, const std::string& command = "gemmbench --catalog x") {
    ++day_;
    history.add({{.id = std::to_string(day_),
                  .date = fmt::format("2027-01-{:02}T02:00:00Z", day_),
                  .command = fmt::format("{} --label 'note=night {}' --output=n{}.json", command,
                                         day_, day_),
                  .labels = {{"commit", fmt::format("c{}", day_)}}},
                 std::move(results)});
  }

  std::vector<std::string> found(Level level = Level::alert) {
    std::vector<std::string> texts;
    for (const Finding& finding : review(history).findings) {
      if (finding.level == level) {
        texts.push_back(
            fmt::format("{} since {}; {}", finding.change, finding.since, finding.cause));
      }
    }
    return texts;
  }

  void accept_all() {
    const Review state = review(history);
    for (const Finding& finding : state.findings) {
      history.accept({{{state.index.runs[finding.last_run].id, finding.series, finding.subject}}},
                     "");
    }
  }

  testing::Scratch scratch;
  History history{scratch / "history.db", History::Access::create};
  const Result up = timed("name=up,shape=1x8x4", 0.001);
  const Result down = timed("name=down,shape=1x4x8", 0.001);

 private:
  int day_ = 0;
};

TEST_F(ReviewTest, ARunComesBackWholeAndIsAddedOnce) {
  gemmbench::Run run = testing::sample_run();
  run.info.id = "a";
  gemmbench::Run part = run;
  part.results.pop_back();
  EXPECT_TRUE(history.add(part));
  EXPECT_TRUE(history.add(run));
  EXPECT_FALSE(history.add(run) || history.add(part));
  ASSERT_EQ(history.runs().size(), 1);
  EXPECT_EQ(history.load(history.runs()[0]), run);
}

TEST_F(ReviewTest, ASlowdownNamesItsFirstNightAndWhatChangedThen) {
  Result slow = timed("name=up,shape=1x8x4", 0.0012);
  slow.driver_version = "2";
  for (int i = 0; i < 13; ++i) {
    night({i < 10 ? up : slow});
  }
  EXPECT_THAT(found(), ElementsAre("kernel time 1.00 ms -> 1.20 ms (+20.0%) since 2027-01-11 "
                                   "(c11); driver; commit c10 -> c11"));
  accept_all();
  night({slow});
  EXPECT_THAT(review(history).findings, IsEmpty());
}

TEST_F(ReviewTest, AFailureAlertsUntilItIsExpectedOrMended) {
  Result wrong = testing::wrong("name=up,shape=1x8x4");
  night({up});
  night({wrong});
  night({wrong});
  EXPECT_THAT(found(), ElementsAre(HasSubstr("no longer passes: wrong since 2027-01-02")));
  wrong.expected = "known";
  night({wrong});
  EXPECT_THAT(found(), IsEmpty());
  night({up});
  EXPECT_THAT(found(Level::improved), ElementsAre(HasSubstr("wrong -> pass")));
}

TEST_F(ReviewTest, ASeriesVanishesFromItsOwnJobOnly) {
  night({up, down});
  night({timed("shape=9x9x9", 1)}, "gemmbench --shape 9x9x9");
  EXPECT_THAT(found(), IsEmpty());
  night({up});
  EXPECT_THAT(found(), ElementsAre(HasSubstr("vanished since 2027-01-03")));
  accept_all();
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(ReviewTest, AJobThatStopsRunningVanishes) {
  for (int i = 0; i < 6; ++i) {
    night({i < 3 ? up : down}, i < 3 ? "gemmbench --catalog up" : "gemmbench --catalog down");
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("vanished")));
}

TEST_F(ReviewTest, EmulationIsAnAlertAndOtherHardwareANote) {
  Result moved = up;
  moved.device = "Epyc";
  night({up});
  night({moved});
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(found(Level::normal), ElementsAre(HasSubstr("moved to Epyc")));
  moved.mode = Mode::emulated;
  night({moved});
  EXPECT_THAT(found(), ::testing::Contains(HasSubstr("fell back from hardware to emulated")));
}

TEST_F(ReviewTest, ACompileBlowUpAlertsOnItsFirstNight) {
  Result small = up;
  small.ir_lines = 2000;
  small.compile_s = 1;
  small.effective_bits = 22;
  Result large = small;
  large.ir_lines = 458000;
  large.compile_s = 7200;
  large.effective_bits = 10;
  night({small});
  night({large});
  EXPECT_THAT(found(), ElementsAre(HasSubstr("compile time"), HasSubstr("IR lines 2000 -> 458000"),
                                   HasSubstr("precision")));
  EXPECT_EQ(compare_runs({{}, {small}}, {{}, {large}}, 0.1).size(), 3);
}

}  // namespace
}  // namespace gemmbench
