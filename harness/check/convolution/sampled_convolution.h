#pragma once

#include <vector>

#include "harness/check/convolution/plane_operands.h"
#include "harness/check/editor.h"
#include "harness/check/reference.h"

// The sampled fills of a convolution. A sample's batches, rows and columns are the groups and lines
// of its PlaneOperands, and it has pixels too. What it expects is in the coordinates of C's view.
namespace gemmbench::check {

std::vector<Fill> convolution_fills(const Operands& operands);

/// The samples of a launch share no line of the fixed operand.
std::vector<Round> plan_convolution_rounds(const Operands& operands, const std::vector<Fill>& fills,
                                           Random& random);

void edit_convolution_inputs(const Operands& operands, const Sample& sample, Editor& editor,
                             Random& random);

std::vector<Expected> compute_convolution_reference(const PlaneOperands& planes,
                                                    const Sample& sample);

}  // namespace gemmbench::check
