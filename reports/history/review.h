#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/history/findings.h"
#include "reports/history/history.h"

namespace gemmbench {

/// Above this noise, a slowdown of 10% may go unseen.
constexpr double noisy_above = 0.03;

/// Where a history stands after its last run.
struct Review {
  Index index;
  std::vector<Finding> findings;
  int64_t series_count = 0;  ///< of those that have points
  /// For each series, the night-to-night noise of its kernel time, if that is known.
  std::vector<std::optional<double>> noise;
  /// The newest run of each job that is the last to have run some series, oldest first.
  std::vector<size_t> latest_runs;
};

/// Told of every point, oldest first, with the level at which each measure then stood.
using PointVisitor =
    std::function<void(size_t run, const Point&, const std::array<Level, measure_count>&)>;

/// Replays the whole history, in memory that grows only with the number of series.
Review review(History& history, const PointVisitor& visit = {});

/// "412 series in 30 runs; the newest is of 2027-01-31 (abc123). 12 series are too noisy ..."
/// There must be a run.
std::string describe(const Review& review);

}  // namespace gemmbench
