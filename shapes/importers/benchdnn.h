#pragma once

#include <string_view>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// benchdnn's batch files, commands and output. An option holds for the problems after it until
/// --reset, a list gives a problem for each of its values, and --batch reads another file.
bool is_benchdnn_list(std::string_view head);
void read_benchdnn_list(Input& input, Catalog& catalog);

}  // namespace gemmbench
