#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "shapes/input.h"

// The syntax of iGEMMgen's .config files. They are not INI: the names of sections repeat.
namespace gemmbench {

/// The most sections in a file, values in a list, and tilings in all.
constexpr size_t max_tilings = 10'000;

/// What follows `key =`. Every failure is an InputError with the file and line.
struct ConfigValue {
  std::string key;
  std::string source;
  std::string where;

  /// Of a list in brackets or a single value, unquoted and in lower case.
  std::vector<std::string> words() const;
  /// Of those, or of a range: (end), (start, end) or (start, end, step).
  std::vector<int64_t> integers(int64_t least) const;
  int64_t integer(int64_t least) const;
  /// Of { "key" = value, ... }.
  std::vector<ConfigValue> members() const;

  [[noreturn]] void fail(const std::string& complaint) const;
};

/// It remembers which of its keys were asked for.
class TilingSection {
 public:
  TilingSection(std::string name, const std::string& file, int64_t line);

  const std::string& name() const { return name_; }
  int64_t line() const { return line_; }
  const std::string& where() const { return where_; }

  void add(ConfigValue value);
  bool has(const std::string& key) const { return values_.contains(key); }
  /// Throws an InputError if the section lacks it.
  ConfigValue take(const std::string& key);
  ConfigValue take_or(const std::string& key, const std::string& fallback);
  std::vector<std::string> untaken_keys() const;

 private:
  struct Entry {
    ConfigValue value;
    bool taken = false;
  };

  std::string name_;
  int64_t line_;
  std::string where_;
  std::map<std::string, Entry> values_;
};

std::vector<TilingSection> read_config_sections(Input& input);

}  // namespace gemmbench
