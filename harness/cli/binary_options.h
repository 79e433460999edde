#pragma once

#include "harness/cli/command_line.h"
#include "harness/run/settings.h"

// The options that say which configuration of a kernel runs, and where its binary comes from.
namespace gemmbench {

/// --tuning, --budget, --reuse-binaries and --binaries.
void add_binary_options(CommandLine& line, RunSettings& settings);
void add_bundle_option(CommandLine& line, RunSettings& settings);

/// Reads the tuning file and the bundles. Throws an InputError.
void read_kernel_files(RunSettings& settings);

/// Says so if a budget or the tuning file had no bearing on any case.
void note_idle_options(const RunSettings& settings, const Run& run);

/// After `--kernel all`, merges the winners into the tuning file, if there is one.
void save_winners(const RunSettings& settings, const Run& run);

}  // namespace gemmbench
