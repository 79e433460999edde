#pragma once

#include <string>
#include <vector>

#include "backends/api/plan.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// A problem on one device with one kernel, between the phases of a run.
struct Case {
  Result result;
  /// What --kernel takes to choose exactly this kernel; empty if none has a plan.
  std::string kernel;
  /// To be compiled; afterwards each has its `binary`. Those of a stand-in come last.
  std::vector<CompileJob> jobs;
  /// Whether `result` is final: refused, failed, or taken as far as was asked.
  bool settled = false;
  size_t backend = 0;  ///< its place in RunSettings::backends
};

}  // namespace gemmbench
