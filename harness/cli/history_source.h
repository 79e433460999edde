#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/cli/command_line.h"
#include "reports/history/history.h"

namespace gemmbench {

/// The files of a subcommand that shows runs: one history, or any number of results files.
void add_source_options(CommandLine& line, std::vector<std::string>& files);

/// Results files become a history in memory. Throws an InputError.
std::unique_ptr<History> open_source(const std::vector<std::string>& files);

}  // namespace gemmbench
