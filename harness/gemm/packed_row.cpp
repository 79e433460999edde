#include "harness/gemm/packed_row.h"

#include <algorithm>

namespace gemmbench {
namespace {

/// Ends each value. No UTF-8 text has it.
constexpr char value_end = '\xff';

}  // namespace

const std::vector<std::string>& row_keys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all = workload_columns();
    all.insert(all.end(), workload_shorthands().begin(), workload_shorthands().end());
    return all;
  }();
  return keys;
}

PackedRow::PackedRow(const Fields& row) {
  for (const auto& [key, value] : row) {
    packed_ += static_cast<char>(std::ranges::find(row_keys(), key) - row_keys().begin());
    packed_.append(value).push_back(value_end);
  }
  packed_.shrink_to_fit();
}

Fields PackedRow::fields() const {
  Fields row;
  for (std::string_view rest = packed_; !rest.empty();) {
    const size_t end = rest.find(value_end);
    row.emplace_hint(row.end(), row_keys().at(rest[0]), rest.substr(1, end - 1));
    rest.remove_prefix(end + 1);
  }
  return row;
}

}  // namespace gemmbench
