#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "reports/history/measures.h"

namespace gemmbench {

enum class Level { normal, improved, suspect, alert };

/// The last 30 values of something, with their median and their spread.
class Baseline {
 public:
  void add(double value);
  void shift(double by);

  size_t size() const { return sorted_.size(); }
  double median() const;
  /// The standard deviation of normal noise that has this median absolute deviation.
  double sigma() const;

 private:
  std::vector<double> in_order_;
  std::vector<double> sorted_;
};

/// Watches one measure of one series, a night at a time.
class Detector {
 public:
  explicit Detector(const Measure& measure) : measure_(&measure) {}

  void observe(double value, Controls controls = {});

  /// Makes the values that are now suspect or alerting the new normal.
  void accept();

  Level level() const { return level_; }
  /// How many values ago the present change began; 0 if there is none.
  size_t nights() const { return held_.size(); }
  double baseline() const { return measure_->from_scale(reference_); }
  double latest() const { return measure_->from_scale(latest_); }
  /// The night-to-night noise on the measure's scale, once there are enough values to tell.
  std::optional<double> noise() const;

 private:
  void observe_exact();

  void observe_back(double change);
  double threshold() const;
  void hold(double change);
  void release();

  const Measure* measure_;
  Baseline values_;
  Baseline own_controls_;
  Baseline other_controls_;
  std::vector<double> held_;  ///< values since the change began, which stay out of the baseline
  double reference_ = 0;
  double latest_ = 0;
  int nights_past_ = 0;
  int nights_back_ = 0;
  bool has_alerted_ = false;
  Level level_ = Level::normal;
};

}  // namespace gemmbench
