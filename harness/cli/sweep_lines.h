#pragma once

#include <string>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Whether two results of a sweep differ only in their tiling.
inline bool is_same_row(const Result& x, const Result& y) {
  return x.backend == y.backend && x.workload == y.workload;
}

/// The timed results, a line each, in the form that iGEMMgen's driver prints.
std::string sweep_lines(const Run& run, bool logs_fastest);

}  // namespace gemmbench
