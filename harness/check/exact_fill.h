#pragma once

#include "harness/check/exact_plan.h"
#include "harness/check/findings.h"

namespace gemmbench::check {

/// Writes A, B and their scales.
void fill_exact_inputs(const Operands& operands, const ExactPlan& plan);

/// Writes C: poison if beta is 0.
void fill_exact_output(const Operands& operands, const ExactPlan& plan);

/// The elements of a strip of A (side 0) or B, before any offset.
void exact_elements(const Operands& operands, const ExactPlan& plan, int side, const Strip& strip,
                    float* values);

/// Compares every element of C with what it must be. It reads neither A nor B.
Findings judge_exact(const Operands& operands, const ExactPlan& plan);

}  // namespace gemmbench::check
