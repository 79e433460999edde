#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/history/detector.h"

namespace gemmbench {

/// Something that changed in one series.
struct Finding {
  Level level = Level::normal;  ///< `normal` is for what is only worth knowing
  std::string name;             ///< of the series
  std::string device;
  std::string subject;   ///< "status", "presence", or a measure's column
  std::string change;    ///< "kernel time 1.00 ms -> 1.20 ms (+20.0%)"
  std::string since;     ///< the date and commit of the first run that showed it
  std::string cause;     ///< what else changed then: the binary, the driver, the machine
  size_t series = 0;     ///< in a history: its place in the Index,
  size_t first_run = 0;  ///< that first run's,
  size_t last_run = 0;   ///< and that of the last run that had the series
};

bool has_alerts(std::span<const Finding> findings);

/// A summary for a pull request: the verdict, then a table for each level, worst first.
std::string findings_markdown(std::span<const Finding> findings, const std::string& context);

}  // namespace gemmbench
