#pragma once

#include <string>
#include <vector>

#include "backends/aie/array.h"
#include "harness/gemm/problem.h"

namespace gemmbench::aie {

/// Every reason why `problem` is not one launch of the whole-array design, on its operands as they
/// are and with no help from the host. Empty if some tiling of it is.
std::vector<std::string> illegal_reasons(const Array& array, const Problem& problem);

}  // namespace gemmbench::aie
