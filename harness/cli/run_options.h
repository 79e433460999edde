#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/cli/command_line.h"
#include "harness/cli/destinations.h"
#include "harness/cli/shard.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// Everything about a run but which problems it takes.
struct RunOptions {
  RunSettings settings;
  Destinations to;
  ShardChoice shard;
  std::map<std::string, std::string> labels;
  bool resume = false;
  std::vector<std::string> expect_files;
  std::string config_file;
  uint64_t fresh_seed = 0;  ///< the seed, unless --seed gives one
};

constexpr const char* default_backend = "cpu";

/// --backend and --target.
void add_backend_options(CommandLine& line, RunSettings& settings);

/// Those, and all that says which kernels to compile, and how.
void add_compile_options(CommandLine& line, RunSettings& settings);

/// Those, and the options for the device, stages and limits.
void add_execution_options(CommandLine& line, RunSettings& settings);

/// Those, --library, --config, and the options for results.
void add_run_options(CommandLine& line, RunOptions& options);

}  // namespace gemmbench
