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
  std::vector<std::string> preferred;  ///< before it is planned: kernels to try first
  std::string recipe;                  ///< its file, if it is one
  /// The first `own_jobs` are the problem's, and any others those of its stand-in.
  std::vector<CompileJob> jobs;
  size_t own_jobs = 0;
  std::vector<std::string> portable_keys;  ///< by which a bundle knows each job
  std::vector<std::string> binaries;       ///< one for each job, once they are compiled
  /// Whether `result` is final: refused, failed, or taken as far as was asked.
  bool settled = false;
  size_t backend = 0;  ///< its place in RunSettings::backends
};

}  // namespace gemmbench
