#pragma once

#include "harness/check/exact_plan.h"

namespace gemmbench::check {

struct ExactSizes {
  int residue_limit = 0;  ///< products that the output can hold
  Window shifts;          ///< exponents that may move from B to A
};

/// Sets the magnitudes, exponents and tolerance of `plan`: the richest data for which every partial
/// sum is exact in the declared accumulator, and the result in the output.
ExactSizes choose_exact_sizes(const Operands& operands, ExactPlan& plan);

}  // namespace gemmbench::check
