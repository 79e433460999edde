#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/cli/command_line.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// Everything about a run but which problems it takes.
struct RunOptions {
  RunSettings settings;
  std::vector<std::string> outputs;
  std::map<std::string, std::string> labels;
  bool resume = false;
  std::vector<std::string> expect_files;
  uint64_t fresh_seed = 0;  ///< the seed, unless --seed gives one
};

/// --backend and --target.
void add_backend_options(CommandLine& line, RunSettings& settings);

/// Those, and all that says which kernels to compile, and how.
void add_compile_options(CommandLine& line, RunSettings& settings);

/// Those, and the options for devices, stages, limits and results.
void add_run_options(CommandLine& line, RunOptions& options);

}  // namespace gemmbench
