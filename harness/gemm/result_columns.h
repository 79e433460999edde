#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "harness/gemm/result.h"

namespace gemmbench {

/// One cell of a report; std::monostate if it was not measured.
using Value = std::variant<std::monostate, bool, int64_t, double, std::string>;

/// A member of Result, declared once for every writer and reader.
struct ResultColumn {
  std::string_view name;
  std::string_view help;
  /// Its Prometheus name after "gemmbench_", or empty if it is not exported, and the factor that
  /// brings the value to that metric's base unit.
  std::string_view metric;
  double metric_factor;
  std::function<Value(const Result&)> get;
  /// Converts between integers and doubles; throws an InputError for any other mismatch.
  std::function<void(Result&, const Value&)> set;
};

/// The columns that follow the workload's, in the order of the CSV. `extra` is not among them.
std::span<const ResultColumn> result_columns();
const ResultColumn* find_result_column(std::string_view name);

/// Sets the column of that name or, for a number that has none, an entry of `extra`.
void set_field(Result& result, std::string_view name, const Value& value);

/// Nothing unless it is an integer or a double.
std::optional<double> as_number(const Value& value);

/// The shortest text that reads back as the same value; empty if it was not measured.
std::string to_string(const Value& value);

}  // namespace gemmbench
