#pragma once

#include <functional>

#include "harness/gemm/problem.h"

namespace gemmbench {

/// A shape within `start`, as small as can be found, for which `fails` is true. No shape is tried
/// twice, and `start` is taken to fail. Faults come and go with the remainder of a size by a tile,
/// so this tries likely sizes from the bottom up before it bisects.
Shape smallest_failing_shape(const Shape& start, const std::function<bool(const Shape&)>& fails);

}  // namespace gemmbench
