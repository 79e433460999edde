#pragma once

#include <memory>

#include "backends/api/backend.h"
#include "backends/command/shared_files.h"

namespace gemmbench::command {

/// Starts a plan's [run] command, and waits until it says that it is ready.
std::unique_ptr<Program> start_command(const Problem& problem, const Plan& plan,
                                       const SharedFiles& files, double timeout_s);

}  // namespace gemmbench::command
