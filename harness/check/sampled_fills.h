#pragma once

#include <vector>

#include "harness/check/editor.h"
#include "harness/check/sample.h"

namespace gemmbench::check {

/// The fills that are judged on a sample and mean something for this problem; `normal` is first.
std::vector<Fill> sampled_fills_for(const Operands& operands);

/// Turns the sample's rows of A and columns of B from the normal fill into the sample's own.
void edit_inputs(const Operands& operands, const Sample& sample, Editor& editor, Random& random);

/// Zeroes the sample's elements of C where the kernel reads them, and they would hide its errors.
void edit_output(const Operands& operands, const Sample& sample);

/// Whether the fill leaves a right kernel only the rounding of its output.
bool is_bit_exact(const Operands& operands, Fill fill);

/// In the cancelling fill, the products of the rows at these positions of the sample sum to zero.
inline bool cancels_wholly(size_t row_position) {
  return row_position % 2 == 0;
}

}  // namespace gemmbench::check
