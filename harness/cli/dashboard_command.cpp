#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/history_source.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "reports/atomic_file.h"
#include "reports/dashboard/page.h"

namespace gemmbench {

int dashboard_command(CommandLine& line) {
  std::vector<std::string> files;
  std::string output = "dashboard.html";
  add_source_options(line, files);
  line.option("--output", "FILE.html", "The page to write (dashboard.html)", output);
  line.parse();
  // A slip of the hand must not replace the history with its page.
  if (!to_lower(output).ends_with(".html")) {
    throw InputError(fmt::format("cannot write {}: the page's name must end in .html", output));
  }
  check_replaceable(output);
  replace_file(output, make_dashboard(*open_source(files)).html);
  fmt::print("Wrote {}\n", output);
  return exit_success;
}

}  // namespace gemmbench
