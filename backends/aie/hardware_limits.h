#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/aie/design.h"

namespace gemmbench::aie {

/// Why something cannot run on the array, or nothing if it can.
using Violation = std::optional<std::string>;

/// Formats, tile multiples, L1 and L2 capacity, the range of sums and the driver's watchdog.
Violation find_kind_violation(const Array& array, const LaunchKind& kind);

/// The fields of every descriptor, and the descriptors and queue entries in use at one time.
Violation find_dma_violation(const Design& design);

/// "A", "B" or "C".
std::string_view operand_name(Role role);

}  // namespace gemmbench::aie
