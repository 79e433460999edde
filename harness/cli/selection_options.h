#pragma once

#include <vector>

#include "harness/cli/command_line.h"
#include "shapes/selection.h"

namespace gemmbench {

/// The options that say which problems to take.
void add_selection_options(CommandLine& line, Selection& selection);

/// The selected rows. What the readers have to say goes to standard error.
std::vector<PackedRow> selected_rows(const Selection& selection);

}  // namespace gemmbench
