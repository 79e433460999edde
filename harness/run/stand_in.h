#pragma once

#include <array>
#include <cstdint>

#include "harness/gemm/problem.h"

namespace gemmbench {

/// The shape to emulate in place of a problem that costs more than `budget_flops`, padding to whole
/// tiles included. It leaves the same remainder by each side of the tile, and keeps a whole tile
/// and a second batch wherever the problem has them, so it may still be over the budget.
Shape stand_in_shape(const Problem& problem, std::array<int64_t, 3> tile, double budget_flops);

/// The same for a convolution, with fewer groups, channels, images and pixels. Its filter, padding,
/// strides and dilations stay, and so do the input's remainders by the strides.
Problem stand_in_convolution(const Problem& problem, std::array<int64_t, 3> tile,
                             double budget_flops);

}  // namespace gemmbench
