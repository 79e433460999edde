#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/selection_options.h"
#include "reports/csv.h"

namespace gemmbench {

int shapes_command(CommandLine& line) {
  Selection selection;
  add_selection_options(line, selection);
  line.parse();
  if (selection.catalogs.empty() && selection.shapes.empty() && selection.cases.empty()) {
    for (const auto& [name, description] : builtin_catalogs()) {
      fmt::print("{:<20}{}\n", name, description);
    }
  } else {
    fmt::print("{}", shapes_csv(selected_rows(selection)));
  }
  return exit_success;
}

}  // namespace gemmbench
