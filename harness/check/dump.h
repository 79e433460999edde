#pragma once

#include <filesystem>

#include "harness/check/findings.h"
#include "harness/check/operands.h"

// A launch as NumPy files, each of the shape (batch, rows, columns). docs/check.md lists them. Both
// functions make the folder, and throw if they cannot write.

namespace gemmbench::check {

/// Saves C, as the kernel left it.
void dump_output(const Operands& operands, const std::filesystem::path& folder);

/// Saves all else. C must be as it was before the launch.
void dump_inputs_and_reference(const Operands& operands, const Findings& findings,
                               const std::filesystem::path& folder);

}  // namespace gemmbench::check
