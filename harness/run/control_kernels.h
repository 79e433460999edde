#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "backends/support/stopwatch.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// Two fixed pieces of work, timed beside each case on the host, by which the history tells a slow
/// machine from a slow kernel. Users' histories hold their times, so the work must never change.
class ControlKernels {
 public:
  /// Adds `control_compute_s` and `control_memory_s`, measuring again unless it has just done so.
  void record(Result& result);

 private:
  std::vector<std::byte> memory_;
  std::optional<Stopwatch> age_;
  double compute_s_ = 0;
  double memory_s_ = 0;
};

}  // namespace gemmbench
