#pragma once

#include "backends/aie/hardware_limits.h"

namespace gemmbench::aie {

/// Follows every transfer of a launch without its data, and returns the first fault: a hardware
/// limit, an access outside a buffer, a tile in a layout that its core does not expect, a stream
/// that would stall, or an element of C that is not written exactly once.
Violation walk(const Array& array, const Design& design);

/// The same for the design of `kind`, which may be anything.
Violation walk(const Array& array, const LaunchKind& kind);

/// The steps that a wave computes, going by what its first column returns.
int64_t steps_in(const Wave& wave, const LaunchKind& kind);

/// Elements of an operand that one step takes from, or gives to, a column that carries it.
int64_t elements_per_step(const LaunchKind& kind, Role role);

}  // namespace gemmbench::aie
