#pragma once

#include <string>

#include "backends/aie/schedule.h"

namespace gemmbench::aie {

/// Saves a case for a bug report, in a folder of its own under `keep_dir`: plan.txt, as-is.mlir if
/// the problem is one linalg op, and an MLIR file for each kind of launch. `schedule` is null where
/// there is no plan around the kernel. Does nothing if `keep_dir` is empty.
void keep_case(const std::string& keep_dir, const Array& array, const std::string& kernel,
               const Problem& problem, const Schedule* schedule);

}  // namespace gemmbench::aie
