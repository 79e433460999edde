#pragma once

#include <map>
#include <span>
#include <string>

#include "reports/history/review.h"

namespace gemmbench {

/// A history's metrics, rendered once so that a scrape only copies them.
class HistoryMetrics {
 public:
  /// Takes the latest result of each series that is still run, and the changes that stand.
  /// `runs` are the review's `latest_runs`, newest first.
  HistoryMetrics(std::span<const Run> runs, const Review& state);

  const std::string& results() const { return results_; }
  /// What changes from scrape to scrape: the age of each suite's results, and `is_current`, which
  /// is false if the history has since become unreadable.
  std::string state(bool is_current) const;

 private:
  std::string results_;
  std::map<std::string, double> suite_times_;
};

}  // namespace gemmbench
