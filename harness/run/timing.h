#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace gemmbench {

struct TimeSummary {
  double median_s = 0;
  double spread = 0;  ///< the interquartile range over the median
  int64_t samples = 0;
};

TimeSummary summarize(std::span<const double> seconds);

/// Whether more samples would hardly move the median.
bool is_tight(const TimeSummary& summary);

/// Launches a kernel that many times and gives the device's time for each; below 0 to discard one.
using Sampler = std::function<std::vector<double>(int64_t count)>;

struct Samples {
  std::vector<double> seconds;
  int64_t discarded = 0;

  void add(std::span<const double> times);
};

/// Launches until the time of a launch has stopped drifting, as a GPU's clock does when work
/// begins, or for `limit_s` of wall time.
void warm_up(const Sampler& sampler, double limit_s);

/// Samples until the median is tight or `budget_s` of wall time is spent, and at least twice.
Samples collect_samples(const Sampler& sampler, double budget_s);

}  // namespace gemmbench
