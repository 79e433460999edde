#include "reports/history/detector.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "reports/history/comparison.h"

namespace gemmbench {
namespace {

constexpr size_t ir_lines = 4;

/// A letter for the level after each value: normal, improved, suspect or Alert.
std::string levels(Detector& detector, std::initializer_list<double> values,
                   Controls controls = {}) {
  std::string letters;
  for (const double value : values) {
    detector.observe(value, controls);
    letters += "nisA"[static_cast<int>(detector.level())];
  }
  return letters;
}

Detector settled(double noise = 0.005) {
  Detector detector(measures[kernel_time]);
  for (int night = 0; night < 30; ++night) {
    detector.observe(1 + noise * (night % 3 - 1), {1, 1});
  }
  return detector;
}

TEST(Baseline, SigmaComesFromTheMedianAbsoluteDeviation) {
  Baseline baseline;
  for (const double value : {1, 1, 2, 2, 4, 6, 9}) {
    baseline.add(value);
  }
  EXPECT_EQ(baseline.median(), 2);
  EXPECT_DOUBLE_EQ(baseline.sigma(), 1.4826);
}

TEST(Detector, TwoSlowNightsAreSuspectAndThreeAlert) {
  Detector detector = settled();
  EXPECT_EQ(levels(detector, {1.02, 1.1, 1.1, 1, 1, 1.1, 1.1, 1.1}), "nssnnssA");
}

TEST(Detector, APlainlyNormalNightRestartsTheCount) {
  Detector detector = settled();
  EXPECT_EQ(levels(detector, {1.1, 1, 1.1, 1, 1.1, 1.02, 1.1, 1.1}), "snsnsnsA");
}

TEST(Detector, EitherControlCanExcuseASlowNight) {
  Detector detector = settled();
  EXPECT_EQ(levels(detector, {1.3, 1.3, 1.3}, {1, 1.5}), "nnn");
}

TEST(Detector, AGrossChangeAlertsAtOnce) {
  Detector detector = settled();
  EXPECT_EQ(levels(detector, {4, 1, 1}), "Asn");
}

TEST(Detector, TheBaselineHoldsUntilTheChangeIsAccepted) {
  Detector detector = settled();
  for (int night = 0; night < 100; ++night) {
    detector.observe(1.1);
  }
  EXPECT_EQ(std::tuple(detector.level(), detector.baseline(), detector.nights()),
            std::tuple(Level::alert, 1, 100));
  detector.accept();
  EXPECT_EQ(levels(detector, {1.1, 1.1, 1.2, 1.2, 1.2}), "nnssA");
}

TEST(Detector, ASlowMachineIsNoRegression) {
  Detector detector = settled();
  EXPECT_EQ(levels(detector, {1.3, 1.3, 1.3, 1.3}, {1.3, 1}), "nnnn");
  EXPECT_EQ(levels(detector, {1.5, 1.5, 1.5}, {1.3, 1}), "ssA");
}

TEST(Detector, ANoisySeriesNeedsALargerChange) {
  Detector detector = settled(0.1);
  EXPECT_EQ(levels(detector, {1.1, 1.1, 1.1, 0.5}), "nnni");
}

TEST(Detector, SmallGrowthOfAnExactFigureAddsUp) {
  Detector detector(measures[ir_lines]);
  EXPECT_EQ(levels(detector, {1000, 1006, 1012, 1000, 900, 1000}), "nnAnnA");
  detector.accept();
  EXPECT_EQ(levels(detector, {1000}), "n");
}

TEST(Detector, NormalNoiseRarelyAlertsAndATenthIsCaught) {
  std::mt19937 random(5);
  std::lognormal_distribution<> noise(0, 0.025);
  constexpr int series = 300;
  int false_alerts = 0;
  int caught = 0;
  for (int i = 0; i < series; ++i) {
    Detector detector(measures[kernel_time]);
    for (int night = 0; night < 60; ++night) {
      const Level before = detector.level();
      detector.observe(noise(random));
      false_alerts += before != Level::alert && detector.level() == Level::alert ? 1 : 0;
    }
    bool alerted = false;
    for (int night = 0; night < 5; ++night) {
      detector.observe(1.1 * noise(random));
      alerted = alerted || detector.level() == Level::alert;
    }
    caught += alerted ? 1 : 0;
  }
  EXPECT_LT(false_alerts, series * 60 / 1000);
  EXPECT_GE(caught, series * 95 / 100);
}

TEST(PairedRatio, TheIntervalIsTheSignTests) {
  const PairedRatio of_ten = paired_ratio({10, 9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(std::tuple(of_ten.low, of_ten.high), std::tuple(2, 9));
  const PairedRatio of_six = paired_ratio({1, 2, 4, 4, 5, 6});
  EXPECT_EQ(std::tuple(of_six.low, of_six.median, of_six.high), std::tuple(1, 4, 6));
}

}  // namespace
}  // namespace gemmbench
