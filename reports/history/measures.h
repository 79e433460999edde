#pragma once

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "harness/gemm/result.h"

namespace gemmbench {

/// A figure that is watched for regressions, and how far it may move.
///
/// Changes are judged on a scale on which larger is worse and steps are relative: the logarithm of
/// a time or size, and bits lost for precision.
struct Measure {
  std::string_view column;  ///< of the results, and of the history's `points`
  std::string_view label;
  double floor;             ///< a smaller change is never reported
  double gross;             ///< a larger one needs no second night
  double least_difference;  ///< in the figure's own unit, for those too small to measure well
  enum class Unit { seconds, bytes, count, bits } unit;

  double to_scale(double value) const;
  double from_scale(double scaled) const;
  std::string format(double value) const;
  /// "1.00 ms -> 1.20 ms (+20%)".
  std::string format_change(double before, double after) const;
  /// Whether the same code always gives the same figure.
  bool is_exact() const { return gross == floor; }
};

constexpr size_t measure_count = 7;
constexpr size_t kernel_time = 0;
extern const std::array<Measure, measure_count> measures;

/// NaN stands for what was not measured.
using Figures = std::array<double, measure_count>;
Figures figures_of(const Result& result);

/// The times of the control kernels that ran beside a case; NaN where there was none.
struct Controls {
  double own_s = NAN;  ///< of the one that is bound by what the case is bound by
  double other_s = NAN;
};
Controls controls_of(const Result& result);

/// Whether a run stopped before the stage at which an earlier one failed, and so mends nothing.
inline bool leaves_unchecked(Status before, Status after) {
  return after == Status::compiled && before == Status::wrong;
}

}  // namespace gemmbench
