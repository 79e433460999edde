#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Limits by result column: the most of a cost, or the least of a rate or of the precision.
using Budgets = std::map<std::string, double>;

/// Reads "ir_lines=50000", "binary_bytes=2M" or "load_s=20ms". Throws an InputError.
void add_budget(const std::string& text, Budgets& budgets);

/// Each budget that a result breaks, or nothing. What was not measured breaks none.
std::optional<std::string> find_overrun(const Budgets& budgets, const Result& result);

}  // namespace gemmbench
