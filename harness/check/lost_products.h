#pragma once

#include <optional>

#include "harness/check/diagnosis.h"

namespace gemmbench::check {

/// Looks for one range of k that explains the wrong values of the exact fill: by being left out,
/// by being added twice, or by having another scale. The inputs must be those of the launch.
std::optional<Pattern> find_lost_products(const Operands& operands, const Findings& findings);

}  // namespace gemmbench::check
