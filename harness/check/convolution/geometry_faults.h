#pragma once

#include <optional>

#include "harness/check/diagnosis.h"

namespace gemmbench::check {

/// The mistake in the geometry that gives just the wrong values of an exact fill, if one does: a
/// flipped filter, or padding, strides or dilation left out. Failing that, whether all of them are
/// where the filter hangs over the border.
std::optional<Pattern> find_geometry_fault(const Operands& operands, const Findings& findings);

}  // namespace gemmbench::check
