#pragma once

#include <optional>
#include <string>

#include "backends/aie/launch_kind.h"

namespace gemmbench::aie {

/// A standalone module whose function `gemm` is the problem as one linalg op; nothing if it needs
/// more than that op can say: scales, strides, alpha, beta, or unsigned or complex elements.
std::optional<std::string> to_mlir(const Problem& problem);

/// The dense product that one launch computes.
Problem problem_of_launch(const LaunchKind& kind);

}  // namespace gemmbench::aie
