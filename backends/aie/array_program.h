#pragma once

#include <vector>

#include "backends/aie/executor.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// A program on an array or its model. Beside each time, it records the median of each part over
/// its latest runs on hardware.
class ArrayProgram : public Program {
 public:
  virtual RunTimes run(const Addresses& addresses) = 0;

  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& facts) final;

 private:
  /// What counts as the kernel's time.
  virtual double time_of(const RunTimes& times) const = 0;

  void remember(const RunTimes& times);
  void record_medians(Facts& facts) const;

  std::vector<RunTimes> latest_;
};

}  // namespace gemmbench::aie
