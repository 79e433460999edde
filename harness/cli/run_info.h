#pragma once

#include "harness/cli/command_line.h"
#include "harness/cli/run_options.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// Describes the run that is starting now, and this machine.
RunInfo describe_run(const CommandLine& line, const RunOptions& options);

/// Records what sets a planned case apart from its usual series: --library and --threads.
void mark_series(const RunInfo& run, const BackendOptions& options, Result& result);

}  // namespace gemmbench
