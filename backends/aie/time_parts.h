#pragma once

#include <vector>

#include "backends/aie/executor.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// The parts of a program's time, over its latest runs.
class TimeParts {
 public:
  void add(const RunTimes& times);

  /// Records the median of each part, unless nothing has run on hardware.
  void record(Facts& facts) const;

 private:
  std::vector<RunTimes> latest_;
};

}  // namespace gemmbench::aie
