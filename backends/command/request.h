#pragma once

#include <string>

#include "backends/command/shared_files.h"
#include "harness/gemm/matrix_view.h"
#include "harness/gemm/problem.h"

namespace gemmbench::command {

/// The line of JSON that asks a command for one launch. docs/command.md has each key.
std::string format_request(const Problem& problem, const Addresses& addresses,
                           const SharedFiles& files);

}  // namespace gemmbench::command
