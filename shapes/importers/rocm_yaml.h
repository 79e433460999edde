#pragma once

#include <string_view>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// The --yaml input of rocblas-bench and hipblaslt-bench in block style: a list of calls, or Tests
/// whose lists and ranges stand for every combination. Profiles, with a call on each line, are
/// logs.
bool is_rocm_yaml(std::string_view head);
void read_rocm_yaml(Input& input, Catalog& catalog);

}  // namespace gemmbench
