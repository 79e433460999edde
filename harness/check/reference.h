#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "harness/check/sample.h"

namespace gemmbench::check {

/// What one element of the output should be, and what its rounding errors depend on.
struct Expected {
  int64_t batch = 0;
  int64_t row = 0;
  int64_t col = 0;
  std::complex<double> value;
  double product_norm = 0;  ///< |alpha| times the root of the sum of the squared products
  double c_norm = 0;        ///< |beta * C|
  int64_t terms = 0;        ///< nonzero elements in the row of A
  bool cancels = false;     ///< the products sum to exactly zero
};

/// Computes the sample in f64, or in wrapping integers, from whatever is in memory. Call it before
/// the launch, while C holds its earlier content.
std::vector<Expected> compute_reference(const Operands& operands, const Sample& sample);

}  // namespace gemmbench::check
