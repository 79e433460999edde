#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "shapes/catalog.h"

namespace gemmbench {

/// A part of a built-in model as a set for a TOML catalogue, such as "gemma-7b.projections"; the
/// other parts are "attention" and "lm_head". Its rows have no types, and those of one shape are
/// one: q_k_v, gate_up.
std::optional<std::vector<Fields>> find_model_set(std::string_view name,
                                                  const ImportOptions& options);

}  // namespace gemmbench
