#pragma once

#include <optional>
#include <span>

#include "backends/support/stopwatch.h"
#include "harness/run/case.h"

namespace gemmbench {

/// A rough cost of checking and timing a problem, in seconds on a small machine.
double estimated_cost(const Problem& problem);

/// Time left, from how long the finished cases took against their estimated cost.
class ProgressEstimate {
 public:
  explicit ProgressEstimate(std::span<const Case> cases);

  void finish(const Case& planned);
  /// Nothing until there is enough to go by.
  std::optional<double> seconds_left() const;

 private:
  Stopwatch stopwatch_;
  double done_ = 0;
  double total_ = 0;
};

}  // namespace gemmbench
