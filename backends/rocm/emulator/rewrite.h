#pragma once

#include <string_view>
#include <vector>

#include "backends/rocm/emulator/statement.h"

namespace gemmbench::rocm::emulator {

/// A line of assembly as plain statements, with every operand spelled out. Dual, packed and
/// accumulating forms become the operations that they combine, so that each has one implementation.
/// Waits and hints become nothing: the emulator finishes each instruction before the next.
std::vector<Statement> plain_statements(std::string_view line, int wave_size);

}  // namespace gemmbench::rocm::emulator
