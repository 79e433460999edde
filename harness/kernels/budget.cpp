#include "harness/kernels/budget.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/gemm/result_columns.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

bool more_is_better(std::string_view column) {
  return column == "gflops" || column == "gbytes_per_s" || column == "roofline_percent" ||
         column == "effective_bits" || column == "matrix_instructions";
}

bool holds_numbers(const ResultColumn& column) {
  Result probe;
  try {
    column.set(probe, 1.0);
  } catch (const InputError&) {
    return false;
  }
  return as_number(column.get(probe)).has_value();
}

double parse_limit(std::string_view column, std::string_view text) {
  const std::string what = fmt::format("--budget {}", column);
  if (column.ends_with("_bytes")) {
    return static_cast<double>(parse_bytes(text, what));
  }
  const bool is_time = column.ends_with("_s") && !column.ends_with("_per_s");
  for (const auto& [unit, per_second] :
       {std::pair<std::string_view, double>{"us", 1e6}, {"ms", 1e3}, {"s", 1}}) {
    if (is_time && text.ends_with(unit)) {
      return parse_number(trim(text.substr(0, text.size() - unit.size())), what) / per_second;
    }
  }
  return parse_number(text, what);
}

}  // namespace

void add_budget(const std::string& text, Budgets& budgets) {
  const std::vector<std::string> sides = split(text, '=');
  if (sides.size() != 2) {
    throw InputError(fmt::format("--budget must be COLUMN=LIMIT, not '{}'", text));
  }
  std::vector<std::string> known;
  for (const ResultColumn& column : result_columns()) {
    if (holds_numbers(column)) {
      known.emplace_back(column.name);
    }
  }
  const std::string column = to_lower(sides[0]);
  if (std::ranges::count(known, column) == 0) {
    throw InputError("--budget: " + unknown_name("numeric column", sides[0], known));
  }
  budgets[column] = parse_limit(column, sides[1]);
  if (budgets[column] < 0) {
    throw InputError(fmt::format("--budget {} cannot be negative", column));
  }
}

std::optional<std::string> find_overrun(const Budgets& budgets, const Result& result) {
  std::vector<std::string> overruns;
  for (const auto& [column, limit] : budgets) {
    const std::optional<double> value = as_number(find_result_column(column)->get(result));
    if (value && (more_is_better(column) ? *value < limit : *value > limit)) {
      const int digits = *value == std::trunc(*value) ? 16 : 4;
      overruns.push_back(fmt::format("{} is {:.{}g}, {} its budget of {}", column, *value, digits,
                                     more_is_better(column) ? "under" : "over", limit));
    }
  }
  return overruns.empty() ? std::nullopt
                          : std::optional(fmt::format("{}", fmt::join(overruns, "; ")));
}

}  // namespace gemmbench
