#include <fmt/format.h>
#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/cli/destinations.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "reports/merge.h"
#include "reports/results_file.h"
#include "reports/terminal.h"

namespace gemmbench {
namespace {

void print_table(const Run& run) {
  TerminalReport terminal(stdout, isatty(STDOUT_FILENO) != 0);
  terminal.begin(run.results);
  for (const Result& result : run.results) {
    terminal.row(result);
  }
  terminal.end(run);
}

}  // namespace

int report_command(CommandLine& line) {
  std::vector<std::string> files;
  Destinations to;
  line.option("files", "RESULTS.json ...", "Shards of a run, or whole runs to show together",
              files);
  add_destination_options(line, to);
  line.footer(
      "With no destination it prints the table. The exit status is 1 if a part is missing.");
  line.parse();
  if (files.empty()) {
    throw InputError("report needs a results file, as in: gemmbench report run.json --output a.md");
  }
  std::vector<NamedRun> runs;
  runs.reserve(files.size());
  for (const std::string& file : files) {
    runs.push_back({file, read_results(file)});
  }
  const Merged merged = merge_runs(std::move(runs));
  if (merged.replaced > 0) {
    const std::string overlap = fmt::format(
        "these runs have cases in common: {} older results are left out", merged.replaced);
    if (!to.history.empty()) {
      throw InputError(overlap + ". To keep each as a run of its own, use `history add`");
    }
    refuse_to_replace(files, "one of these runs", to.outputs);
    print_note(overlap);
  }
  check_destinations(to);
  if (to.outputs.empty() && to.history.empty() && to.push.empty()) {
    print_table(merged.run);
  }
  for (const std::string& gap : merged.gaps) {
    print_note(gap);
  }
  if (const std::vector<std::string> failures = deliver(to, merged.run); !failures.empty()) {
    throw InputError(fmt::format("{}", fmt::join(failures, "\n")));
  }
  return merged.gaps.empty() ? exit_success : exit_failure;
}

}  // namespace gemmbench
