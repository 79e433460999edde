#pragma once

#include <optional>
#include <string_view>

#include "shapes/importers/tally.h"

namespace gemmbench {

/// A line of ONEDNN_VERBOSE, of any version. Executions of matmul, gemm_api and inner_product
/// count.
std::optional<std::string_view> find_onednn_call(std::string_view line);
void read_onednn_call(std::string_view call, Reading& reading);

}  // namespace gemmbench
