#include <fmt/format.h>

#include <filesystem>

#include "harness/cli/commands.h"
#include "harness/cli/run_job.h"
#include "harness/cli/selection_options.h"
#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

void refuse_to_replace(const std::vector<std::string>& inputs, std::string_view option,
                       const std::vector<std::string>& outputs) {
  for (const std::string& output : outputs) {
    for (const std::string& input : inputs) {
      if (std::error_code absent; std::filesystem::equivalent(input, output, absent)) {
        throw InputError(
            fmt::format("--output {} would replace the file of {}; name another", output, option));
      }
    }
  }
}

}  // namespace

int run_command(CommandLine& line) {
  Selection selection;
  RunOptions options;
  add_selection_options(line, selection);
  add_run_options(line, options);
  line.parse();
  refuse_to_replace(selection.catalogs, "--catalog", options.to.outputs);
  refuse_to_replace(options.expect_files, "--expect", options.to.outputs);
  return exit_status(run_job(line, options, bind_workloads(selected_rows(selection))));
}

}  // namespace gemmbench
