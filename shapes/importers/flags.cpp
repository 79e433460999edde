#include "shapes/importers/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr size_t max_flags = 4096;

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

bool is_quote(char c) {
  return c == '"' || c == '\'';
}

std::string_view unquoted(std::string_view word) {
  const bool is_quoted = word.size() > 1 && is_quote(word.front()) && word.back() == word.front();
  return is_quoted ? word.substr(1, word.size() - 2) : word;
}

/// A negative number is a value.
bool is_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0);
}

std::string key_of(std::string_view spelling) {
  return spelling.size() == 1 ? std::string(spelling) : to_lower(spelling);
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::ranges::find_if_not(text, is_space) - text.begin());
  size_t end = 0;
  for (; end < text.size() && !is_space(text[end]); ++end) {
    if (is_quote(text[end])) {
      const size_t closing = text.find(text[end], end + 1);
      end = closing == std::string_view::npos ? end : closing;
    }
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word.size() > 2 ? unquoted(word) : word;
}

std::string_view first_command(std::string_view text) {
  for (const char ending : {'#', '|', ';', '>', '&', '`'}) {
    text = text.substr(0, text.find(ending));
  }
  return text;
}

FlagTable::FlagTable(std::initializer_list<std::string_view> flags, std::string_view ignored) {
  const auto add_all = [&](std::string_view spellings, std::string_view name) {
    for (auto word = take_word(spellings); !word.empty(); word = take_word(spellings)) {
      exact_.emplace(word, name);
      add(word, name);
    }
  };
  for (const std::string_view spellings : flags) {
    add_all(spellings, spellings.substr(0, spellings.find(' ')));
  }
  add_all(ignored, "");
}

void FlagTable::add(std::string_view spelling, std::string_view name) {
  names_.emplace(key_of(spelling), name);
}

std::optional<std::string_view> FlagTable::name_of(std::string_view spelling) const {
  if (const auto exact = exact_.find(spelling); exact != exact_.end()) {
    return exact->second;
  }
  const auto found = names_.find(key_of(spelling));
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

std::string FlagTable::without_ignored(std::string_view arguments) const {
  std::string kept;
  kept.reserve(arguments.size());
  bool is_ignored = false;
  for (auto word = take_word(arguments); !word.empty(); word = take_word(arguments)) {
    const bool is_value = !is_flag(word);
    is_ignored = is_value ? is_ignored : name_of(word.substr(word[1] == '-' ? 2 : 1)) == "";
    if (!is_ignored) {
      kept.append(word).push_back('\n');
    }
    is_ignored = is_ignored && !is_value;
  }
  return kept;
}

Flags Flags::from_command(std::string_view arguments, const FlagTable& table, Reading& reading) {
  Flags flags;
  for (std::string_view word = take_word(arguments); !word.empty();) {
    std::string_view next = take_word(arguments);
    if (is_flag(word)) {
      word.remove_prefix(word[1] == '-' ? 2 : 1);
      if (const size_t equals = word.find('='); equals != std::string_view::npos) {
        flags.set(word.substr(0, equals), unquoted(word.substr(equals + 1)), table, reading);
      } else {
        flags.set(word, is_flag(next) ? "" : next, table, reading);
        next = is_flag(next) ? next : take_word(arguments);
      }
    } else if (word.starts_with('$')) {
      reading.left_out.insert(fmt::format("the shell's {}", word));
    }
    word = next;
  }
  return flags;
}

Flags Flags::from_flow_map(std::string_view map, const FlagTable& table, Reading& reading) {
  if (!map.starts_with('{') || !map.ends_with('}')) {
    throw InputError("the { is not closed");
  }
  Flags flags;
  for (map = map.substr(1, map.size() - 2); !trim(map).empty();) {
    const std::string_view member = map.substr(0, map.find(','));
    map.remove_prefix(std::min(member.size() + 1, map.size()));
    const size_t colon = member.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(fmt::format("expected key: value, not '{}'", trim(member)));
    }
    flags.set(unquoted(trim(member.substr(0, colon))), unquoted(trim(member.substr(colon + 1))),
              table, reading);
  }
  return flags;
}

void Flags::set(std::string_view spelling, std::string_view value, const FlagTable& table,
                Reading& reading) {
  if (const auto name = table.name_of(spelling); !name) {
    reading.left_out.insert(fmt::format("the unknown option '{}'", spelling));
  } else if (!name->empty()) {
    values_.emplace_back(*name, value);
  }
  if (values_.size() > max_flags) {
    throw InputError(fmt::format("more than {} options", max_flags));
  }
}

std::vector<std::string_view> Flags::all(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& [key, value] : values_) {
    if (key == name) {
      values.push_back(value);
    }
  }
  return values;
}

std::optional<std::string_view> Flags::find(std::string_view name) const {
  const auto found = std::find_if(values_.rbegin(), values_.rend(),
                                  [&](const auto& entry) { return entry.first == name; });
  return found == values_.rend() ? std::nullopt : std::optional(found->second);
}

std::string_view Flags::text(std::string_view name, std::string_view otherwise) const {
  const auto value = find(name);
  if (value && value->empty()) {
    throw InputError(fmt::format("{} has no value", name));
  }
  return value.value_or(otherwise);
}

int64_t Flags::integer(std::string_view name, int64_t otherwise) const {
  return find(name) ? parse_integer(text(name), name) : otherwise;
}

bool Flags::is_on(std::string_view name) const {
  const std::string value = to_lower(find(name).value_or("0"));
  return value != "0" && value != "false" && value != "none";
}

}  // namespace gemmbench
