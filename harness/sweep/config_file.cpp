#include "harness/sweep/config_file.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

/// Far above any tile, and small enough that the product of three fits 64 bits.
constexpr int64_t max_value = 65'536;
constexpr size_t max_keys = 1'000;

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

std::string_view inside(std::string_view text) {
  return trim(text.substr(1, text.size() - 2));
}

std::string word(std::string_view text) {
  const bool quoted = is_enclosed(text, '\'', '\'') || is_enclosed(text, '"', '"');
  return to_lower(quoted ? inside(text) : text);
}

ConfigValue assignment(std::string_view text, const std::string& where) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(
        fmt::format("{}: expected [section] or key = value, not '{:.60}'", where, text));
  }
  ConfigValue value{word(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1))),
                    where};
  if (value.key.empty() || value.source.empty()) {
    throw InputError(fmt::format("{}: = needs a key before it and a value after it", where));
  }
  return value;
}

int64_t bounded(const ConfigValue& value, const std::string& text, int64_t least) {
  const int64_t number = parse_integer(text, fmt::format("{}: {}", value.where, value.key));
  if (number < least || number > max_value) {
    value.fail(fmt::format("must be from {} to {}, not {}", least, max_value, number));
  }
  return number;
}

std::vector<std::string> range_of(const ConfigValue& value) {
  const std::vector<std::string> terms = split(inside(value.source), ',');
  if (terms.empty() || terms.size() > 3) {
    value.fail("has a range that is not (end), (start, end) or (start, end, step)");
  }
  const int64_t start = terms.size() > 1 ? bounded(value, terms[0], 0) : 0;
  const int64_t end = bounded(value, terms[terms.size() > 1 ? 1 : 0], 0);
  const int64_t step = terms.size() > 2 ? bounded(value, terms[2], -max_value) : 1;
  std::vector<std::string> all;
  for (int64_t at = start; (end - at) * step > 0; at += step) {
    all.push_back(std::to_string(at));
  }
  return all;
}

}  // namespace

void ConfigValue::fail(const std::string& complaint) const {
  throw InputError(fmt::format("{}: {} {}", where, key, complaint));
}

std::vector<std::string> ConfigValue::words() const {
  if (!source.starts_with('[')) {
    return {word(source)};
  }
  if (!source.ends_with(']')) {
    fail("has a list that does not end on its line");
  }
  std::vector<std::string> all;
  for (const std::string& item : split(inside(source), ',')) {
    if (!item.empty()) {
      all.push_back(word(item));
    }
  }
  if (all.empty() || all.size() > max_tilings) {
    fail(fmt::format("must have 1 to {} values", max_tilings));
  }
  return all;
}

std::vector<int64_t> ConfigValue::integers(int64_t least) const {
  std::vector<int64_t> all;
  for (const std::string& item : is_enclosed(source, '(', ')') ? range_of(*this) : words()) {
    all.push_back(bounded(*this, item, least));
  }
  if (all.empty()) {
    fail("has a range with no values");
  }
  return all;
}

int64_t ConfigValue::integer(int64_t least) const {
  const std::vector<int64_t> all = integers(least);
  if (all.size() > 1) {
    fail("takes one number here; only the tiles of a file with mode = 'seq' are lists");
  }
  return all[0];
}

std::vector<ConfigValue> ConfigValue::members() const {
  if (!is_enclosed(source, '{', '}')) {
    fail("is written { \"key\" = value, ... }");
  }
  std::vector<ConfigValue> all;
  for (const std::string& item : split(inside(source), ',')) {
    if (!item.empty()) {
      all.push_back(assignment(item, where));
    }
  }
  return all;
}

TilingSection::TilingSection(std::string name, const std::string& file, int64_t line)
    : name_(std::move(name)), line_(line), where_(fmt::format("{}:{}", file, line)) {}

void TilingSection::add(ConfigValue value) {
  if (has(value.key)) {
    value.fail(fmt::format("is in this section already, at {}", values_.at(value.key).value.where));
  }
  if (values_.size() == max_keys) {
    value.fail(fmt::format("is past the limit of {} keys in a section", max_keys));
  }
  Entry& entry = values_[value.key];
  entry.value = std::move(value);
}

ConfigValue TilingSection::take(const std::string& key) {
  if (!has(key)) {
    throw InputError(fmt::format("{}: [{}] lacks {}", where_, name_, key));
  }
  values_.at(key).taken = true;
  return values_.at(key).value;
}

ConfigValue TilingSection::take_or(const std::string& key, const std::string& fallback) {
  return has(key) ? take(key) : ConfigValue{key, fallback, where_};
}

std::vector<std::string> TilingSection::untaken_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : values_) {
    if (!entry.taken) {
      keys.push_back(key);
    }
  }
  return keys;
}

std::vector<TilingSection> read_config_sections(Input& input) {
  std::vector<TilingSection> sections;
  while (const std::optional<std::string_view> whole = input.next_line()) {
    const std::string_view line = trim(whole->substr(0, whole->find_first_of("#;")));
    if (line.empty()) {
      continue;
    }
    const std::string where = fmt::format("{}:{}", input.name(), input.line_number());
    if (is_enclosed(line, '[', ']')) {
      if (sections.size() == max_tilings) {
        throw InputError(fmt::format("{}: a file has at most {} sections", where, max_tilings));
      }
      sections.emplace_back(to_lower(inside(line)), input.name(), input.line_number());
      continue;
    }
    ConfigValue value = assignment(line, where);
    if (sections.empty()) {
      value.fail("comes before any [section]");
    }
    sections.back().add(std::move(value));
  }
  return sections;
}

}  // namespace gemmbench
