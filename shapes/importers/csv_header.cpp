#include "shapes/importers/csv_header.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/packed_row.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

bool has(const std::vector<std::string>& keys, std::string_view key) {
  return std::ranges::find(keys, key) != keys.end();
}

std::vector<std::string> keys_of(const std::vector<std::string>& titles) {
  std::vector<std::string> keys(titles.size());
  std::ranges::transform(titles, keys.begin(), column_key);
  return keys;
}

bool might_describe_problem(const std::string& key) {
  static const RE2 remark("notes?|comments?|date|time|id|code|line");
  static const RE2 term(
      "trans|type|prec|stride|batch|layout|major|scale|offset|pack|^ld|^op_?[ab]$");
  const bool is_misspelt = unknown_name("column", key, row_keys()).ends_with('?');
  return !RE2::FullMatch(key, remark) && (is_misspelt || RE2::PartialMatch(key, term));
}

}  // namespace

std::string column_key(std::string_view title) {
  static const std::map<std::string, std::string> aliases = {
      {"type", "types"},   {"dtype", "types"},  {"batch_count", "batch"},
      {"atype", "a_type"}, {"btype", "b_type"}, {"ctype", "c_type"},
  };
  std::string key = to_lower(trim(title));
  std::ranges::replace_if(key, [](char c) { return c == ' ' || c == '-'; }, '_');
  const auto alias = aliases.find(key);
  return alias == aliases.end() ? key : alias->second;
}

bool is_whole_header(const std::vector<std::string>& titles) {
  const std::vector<std::string> keys = keys_of(titles);
  return has(keys, "shape") || has(keys, "conv_input") ||
         (has(keys, "m") && has(keys, "n") && has(keys, "k"));
}

size_t count_known_titles(const std::vector<std::string>& titles) {
  return std::ranges::count_if(keys_of(titles),
                               [](const std::string& key) { return has(row_keys(), key); });
}

CsvHeader parse_csv_header(const std::vector<std::string>& titles) {
  const std::vector<std::string> keys = keys_of(titles);
  CsvHeader header = {.has_results = has(keys, "backend") && has(keys, "status")};
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::string& key = keys[i];
    const bool is_known = has(row_keys(), key);
    if (is_known && has(header.keys, key)) {
      throw InputError(fmt::format("two columns give {}", key));
    }
    header.keys.push_back(is_known ? key : "");
    if (is_known || header.has_results || key.empty() || key.starts_with('#')) {
      continue;
    }
    if (might_describe_problem(key)) {
      throw InputError(fmt::format("{} (a title that starts with # is ignored)",
                                   unknown_name("column", titles[i], row_keys())));
    }
    header.ignored.push_back(titles[i]);
  }
  for (const char* size : {"m", "n", "k"}) {
    if (!has(keys, "shape") && !has(keys, "conv_input") && !has(keys, size)) {
      throw InputError(fmt::format("the header has no column {}", size));
    }
  }
  return header;
}

}  // namespace gemmbench
