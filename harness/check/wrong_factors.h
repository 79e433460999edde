#pragma once

#include <optional>

#include "harness/check/diagnosis.h"

namespace gemmbench::check {

/// Whether the wrong values of an exact pass are right for another alpha and beta. C must be as it
/// was before the launch.
std::optional<Pattern> find_wrong_factors(const Operands& operands, const Findings& findings);

}  // namespace gemmbench::check
