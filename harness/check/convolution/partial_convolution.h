#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "harness/check/convolution/plane_operands.h"

namespace gemmbench::check {

/// It is called on several threads.
using StripVisitor = std::function<void(const Strip& of_c, const double* values)>;

/// Computes all of C in f64 from what is in memory, summing only over `terms`: some of the channels
/// or, for backward weights, of the images.
void convolve_partly(const PlaneOperands& planes, std::span<const int64_t> terms,
                     const StripVisitor& visit);

}  // namespace gemmbench::check
