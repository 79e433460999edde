#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/support/processor.h"
#include "harness/cli/commands.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/run/interrupt.h"
#include "harness/run/worker.h"

namespace gemmbench {
namespace {

struct Subcommand {
  const char* name;
  int (*run)(CommandLine&);
  const char* summary;
};

constexpr auto subcommands = std::to_array<Subcommand>({
    {"conv", conv_command, "Run an f32 convolution, given by MIOpenDriver's flags"},
    {"convfp16", conv_command, "Run an f16 convolution, given by the same flags"},
    {"convbfp16", conv_command, "Run a bf16 convolution, given by the same flags"},
    {"convint8", conv_command, "Run an i8 convolution with i32 results, given by the same flags"},
    {"shapes", shapes_command, "Print the selected problems as CSV, or list the catalogues"},
    {"devices", devices_command, "Show each backend's devices, and how to mend what is missing"},
    {"bundle", bundle_command, "Compile kernels ahead of time, for a machine with no compiler"},
    {"selftest", selftest_command,
     "Show that the check catches seeded faults and passes right kernels"},
    {"report", report_command, "Write results files in another format, and merge shards"},
    {"dashboard", dashboard_command, "Write a history or results files as one web page"},
    {"serve", serve_command, "Serve the dashboard and Prometheus metrics"},
    {"history", history_command, "Keep runs in a database, and check them for regressions"},
    {"compare", compare_command, "Compare two results files, or two kernels in paired rounds"},
});

int run_main_job(const std::string& program, const std::vector<std::string>& arguments) {
  CommandLine line(program, "",
                   "For each GEMM: does it compile, at what cost, is it right, how fast is it?",
                   arguments.empty() ? std::vector<std::string>{"--help"} : arguments);
  std::string footer = "Subcommands, each with its own --help:\n";
  for (const Subcommand& subcommand : subcommands) {
    footer += fmt::format("  {:<12}{}\n", subcommand.name, subcommand.summary);
  }
  line.footer(footer + "\nExample:\n  gemmbench --backend aie --catalog gemma");
  return run_command(line);
}

int dispatch(const std::string& program, const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (first == worker_argument) {
    return serve_as_worker();
  }
  undo_openmp_binding();
  if (first == "--version") {
    fmt::print("gemmbench {}\n", version);
    return exit_success;
  }
  if (first.empty() || first.starts_with('-')) {
    return run_main_job(program, arguments);
  }
  std::vector<std::string> names;
  for (const Subcommand& subcommand : subcommands) {
    if (first == subcommand.name) {
      CommandLine line(program, first, subcommand.summary,
                       {arguments.begin() + 1, arguments.end()});
      return subcommand.run(line);
    }
    names.emplace_back(subcommand.name);
  }
  throw InputError(unknown_name("subcommand", first, names));
}

}  // namespace
}  // namespace gemmbench

int main(int argc, char** argv) {
  using namespace gemmbench;
  try {
    const int status = dispatch(argv[0], {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 && errno != EPIPE) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (const HelpShown&) {
    return exit_success;
  } catch (const Interrupted&) {
    return 128 + interrupting_signal();
  } catch (const std::exception& error) {
    print_note(error.what());
    return exit_bad_input;
  }
}
