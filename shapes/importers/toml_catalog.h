#pragma once

#include <string>
#include <string_view>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// [[gemm]] tables over [defaults]. A list stands for each of its values in turn, and `each` for
/// each member of a list of tables in [sets]; a table gives every combination.
bool is_toml_catalog(std::string_view head);
void read_toml_catalog(Input& input, Catalog& catalog);

/// The `description` of a valid TOML catalogue.
std::string toml_catalog_description(std::string_view text);

}  // namespace gemmbench
