#pragma once

#include <span>

#include "harness/check/findings.h"
#include "harness/check/reference.h"

namespace gemmbench::check {

/// Holds the errors of C on a sample to what the contract explains.
Findings judge_sample(const Operands& operands, Fill fill, std::span<const Expected> expected);

/// The same for all of C, at the cost of a whole product in f64. `before` has C as it was before
/// the launch.
Findings judge_everywhere(const Operands& operands, const Operands& before);

/// Adds each element of C that is not finite to `findings`.
void find_non_finite(const MatrixView& c, Findings& findings);

}  // namespace gemmbench::check
