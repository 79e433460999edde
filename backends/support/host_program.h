#pragma once

#include <chrono>

#include "backends/api/backend.h"

namespace gemmbench {

/// A program that runs on the host, where the steady clock is the device's own timer.
class HostProgram : public Program {
 public:
  /// Computes the whole product, and returns when it is done.
  virtual void run(const Addresses& addresses) = 0;

  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& /*facts*/) final {
    for (size_t i = 0; i < sets.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      run(sets[i]);
      seconds[i] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
  }
};

}  // namespace gemmbench
