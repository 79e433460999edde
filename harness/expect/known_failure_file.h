#pragma once

#include <string>
#include <vector>

#include "harness/expect/known_failure.h"

namespace gemmbench {

/// Reads TOML with [[expect]] tables, or CSV with a column `reason`. A file with no entry is valid.
/// Throws an InputError that names the file, the line and the cause.
std::vector<KnownFailure> read_known_failures(const std::string& file);

}  // namespace gemmbench
