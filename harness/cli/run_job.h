#pragma once

#include <span>

#include "harness/cli/command_line.h"
#include "harness/cli/run_options.h"

namespace gemmbench {

/// The main job: plans, compiles and runs the workloads, prints the table and writes the outputs.
/// An interrupted run holds the results that had finished.
Run run_job(const CommandLine& line, RunOptions options, std::span<const Workload> workloads);

/// 0 if something passed or compiled and nothing failed; 128 plus the signal after an interrupt.
int exit_status(const Run& run);

}  // namespace gemmbench
