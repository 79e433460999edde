#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/api/plan.h"

namespace gemmbench::gpu {

/// What each "{backend.NAME}" of a recipe stands for, by NAME.
using Placeholders = std::map<std::string, std::vector<std::string>>;

/// Fills them into the plan's compile jobs. An argument that is one whole placeholder becomes all
/// of its words; elsewhere they are joined by spaces. An unknown name is an InputError.
void fill_placeholders(Plan& plan, const Placeholders& placeholders);

}  // namespace gemmbench::gpu
