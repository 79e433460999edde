#pragma once

#include <string>
#include <vector>

#include "harness/cli/command_line.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// Where a run's results go.
struct Destinations {
  std::vector<std::string> outputs;
  std::string history;
  std::string push;
};

/// --output, --history and --push.
void add_destination_options(CommandLine& line, Destinations& to);

/// Throws an InputError for one that cannot be written, before any work is spent.
void check_destinations(const Destinations& to);

/// Throws an InputError if an output is one of the `inputs`, which were given as `option`.
void refuse_to_replace(const std::vector<std::string>& inputs, std::string_view option,
                       const std::vector<std::string>& outputs);

/// Tries every destination even if one fails, and returns the failures. The history and the
/// Pushgateway get only a whole run: to them, a case that is not there has vanished. An
/// interrupt while either is awaited ends the process with `interrupt_note`.
std::vector<std::string> deliver(const Destinations& to, const Run& run,
                                 const std::string& interrupt_note = "interrupted");

}  // namespace gemmbench
