#pragma once

#include "harness/cli/command_line.h"

// Each subcommand declares its options, parses them, does its job and returns the exit status.
namespace gemmbench {

constexpr int exit_success = 0;
constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

extern const char* const version;

int run_command(CommandLine& line);

int bundle_command(CommandLine& line);
int compare_command(CommandLine& line);
int conv_command(CommandLine& line);
int dashboard_command(CommandLine& line);
int devices_command(CommandLine& line);
int selftest_command(CommandLine& line);
int history_command(CommandLine& line);
int report_command(CommandLine& line);
int serve_command(CommandLine& line);
int shapes_command(CommandLine& line);

}  // namespace gemmbench
