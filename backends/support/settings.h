#pragma once

#include <fmt/format.h>

#include <string>

#include "backends/api/plan.h"
#include "harness/gemm/errors.h"

// A recipe's [settings], which reach a backend as text.
namespace gemmbench {

/// Empty if the recipe does not have it.
inline std::string setting(const Plan& plan, const std::string& key) {
  const auto found = plan.settings.find(key);
  return found == plan.settings.end() ? "" : found->second;
}

/// Throws an InputError unless the recipe gave true or false.
inline bool parse_flag(const std::string& key, const std::string& value) {
  if (value != "0" && value != "1") {
    throw InputError(fmt::format("the setting {} is true or false, not '{}'", key, value));
  }
  return value == "1";
}

}  // namespace gemmbench
