#pragma once

#include "backends/api/backend.h"

namespace gemmbench::cpu {

/// Records the instructions and matrix instructions of a recipe's shared object, if objdump can
/// read it.
void count_instructions(const std::string& binary, Facts& facts);

}  // namespace gemmbench::cpu
