#pragma once

#include <string>
#include <vector>

#include "harness/run/settings.h"

// Mistakes in --kernel and --binaries. Each of these throws an InputError.

namespace gemmbench {

/// Before planning: that each recipe is for one of `backends`, has a name of its own, and has the
/// configuration that is asked for.
void check_recipes(const std::vector<std::string>& choices,
                   const std::vector<std::string>& backends);

/// After it: that each name is a recipe's, or among the kernels that the devices `offered`.
void check_kernel_names(const std::vector<std::string>& choices, std::vector<std::string> offered);
void check_binary_sources(const RunSettings& settings, std::vector<std::string> offered);

}  // namespace gemmbench
