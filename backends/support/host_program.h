#pragma once

#include "backends/api/backend.h"
#include "backends/support/stopwatch.h"

namespace gemmbench {

/// A program that runs on the host, where the steady clock is the device's own timer.
class HostProgram : public Program {
 public:
  /// Computes the whole product, and returns when it is done.
  virtual void run(const Addresses& addresses) = 0;

  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& /*facts*/) final {
    for (size_t i = 0; i < sets.size(); ++i) {
      const Stopwatch stopwatch;
      run(sets[i]);
      seconds[i] = stopwatch.seconds();
    }
  }
};

}  // namespace gemmbench
