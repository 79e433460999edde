#include "shapes/row.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr std::array size_keys = {"batch", "m", "n", "k"};
constexpr size_t max_name_bytes = 1024;

bool is_d(const Fields& row, std::string_view key) {
  const auto size = row.find(key);
  return size != row.end() && to_lower(trim(size->second)) == "d";
}

bool is_stride(const Fields::value_type& field) {
  return field.first.ends_with("_stride") || field.first.starts_with("ld");
}

void check_name(std::string_view key, const std::string& text) {
  static const RE2 utf8("(?s).*");
  if (text.size() > max_name_bytes) {
    throw InputError(fmt::format("{} is longer than {} bytes", key, max_name_bytes));
  }
  if (!RE2::FullMatch(text, utf8)) {
    throw InputError(fmt::format("{} is not UTF-8 text; save it as UTF-8", key));
  }
}

}  // namespace

Fields spelt_out(Fields fields) {
  std::erase_if(fields, [](const auto& field) { return trim(field.second).empty(); });
  if (!fields.contains("shape") && !fields.contains("types")) {
    return fields;
  }
  Fields spelt = expand_shorthands(fields);
  for (const auto& [key, value] : fields) {
    if (spelt.contains(key) && to_lower(trim(spelt.at(key))) != to_lower(trim(value))) {
      throw InputError(
          fmt::format("{} is given twice, as {} and as {}", key, value, spelt.at(key)));
    }
  }
  return spelt;
}

bool is_dynamic(const Fields& row) {
  return std::ranges::any_of(size_keys, [&](const char* key) { return is_d(row, key); });
}

Fields canonical_row(const Fields& fields) {
  Fields given = spelt_out(fields);
  const bool dynamic = is_dynamic(given);
  const bool unbound = dynamic && given.emplace("tokens", "1").second;
  const Workload workload = parse_workload(given);
  check_name("name", workload.name);
  check_name("model", workload.model);
  Fields row = to_fields(workload);
  if (!dynamic) {
    return row;
  }
  // Whether a stride is the dense one depends on D, so exactly those that were given are kept.
  std::erase_if(row, is_stride);
  for (const auto& field : given) {
    if (is_stride(field)) {
      row[field.first] = std::to_string(parse_integer(field.second, field.first));
    }
  }
  for (const char* key : size_keys) {
    if (is_d(given, key)) {
      row[key] = std::string("D");
    }
  }
  if (unbound) {
    row.erase("tokens");
  }
  return row;
}

Workload bind_row(Fields row, int64_t tokens) {
  if (!is_dynamic(row)) {
    return parse_workload(row);
  }
  row["tokens"] = std::to_string(tokens);
  try {
    return parse_workload(row);
  } catch (const InputError& error) {
    throw InputError(fmt::format("at D={}: {}", tokens, error.what()));
  }
}

std::string row_identity(const Fields& row) {
  std::string identity;
  for (const auto& [key, value] : row) {
    if (key != "count") {
      identity.append(key).append(std::to_string(value.size())).append(":").append(value);
    }
  }
  return identity;
}

int64_t sum_of_counts(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) {
    throw InputError("the counts of this problem add up to more than 2^63");
  }
  return sum;
}

void add_count(Fields& row, const Fields& repeat) {
  row["count"] = std::to_string(sum_of_counts(parse_integer(row.at("count"), "count"),
                                              parse_integer(repeat.at("count"), "count")));
}

}  // namespace gemmbench
