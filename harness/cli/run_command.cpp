#include "harness/cli/commands.h"
#include "harness/cli/run_job.h"
#include "harness/cli/selection_options.h"

namespace gemmbench {

int run_command(CommandLine& line) {
  Selection selection;
  RunOptions options;
  add_selection_options(line, selection);
  add_run_options(line, options);
  line.parse();
  refuse_to_replace(selection.catalogs, "--catalog", options.to.outputs);
  return exit_status(run_job(line, options, bind_workloads(selected_rows(selection))));
}

}  // namespace gemmbench
