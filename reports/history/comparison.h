#pragma once

#include <span>
#include <vector>

#include "reports/history/findings.h"

namespace gemmbench {

/// What changed from one run to another. Two runs cannot show how noisy a machine is, so a time
/// must move by more than `tolerance` (such as 0.1), and by more than the spread of its own
/// samples.
std::vector<Finding> compare_runs(const Run& before, const Run& after, double tolerance);

/// The median of paired ratios, with an interval that holds it 95 times in 100 or more.
struct PairedRatio {
  double median = 0;
  double low = 0;
  double high = 0;
};

/// Fewer pairs than this can all fall on one side of the median too often for such an interval.
constexpr int least_pairs = 6;

PairedRatio paired_ratio(std::vector<double> ratios);

}  // namespace gemmbench
