#pragma once

#include <optional>
#include <string_view>

#include "shapes/importers/tally.h"

namespace gemmbench {

/// A row of PyTorch's TunableOp files, tuned or not: "GemmTunableOp_Half_TN,tn_64_8_32_ld_...".
std::optional<std::string_view> find_tunable_op(std::string_view line);
void read_tunable_op(std::string_view call, Reading& reading);

}  // namespace gemmbench
