#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "shapes/importers/tally.h"

namespace gemmbench {

/// Removes the next word from the front of `text`, as a shell would take it but for escapes: quotes
/// keep spaces, and the pair around a whole word goes. Empty at the end.
std::string_view take_word(std::string_view& text);

/// `text` up to its comment, pipe, redirection or semicolon.
std::string_view first_command(std::string_view text);

/// A program's flags or keys, without dashes. Each string lists the spellings of one, with spaces
/// between; the first is its name. Letter case matters only in those of one letter.
class FlagTable {
 public:
  /// `ignored` lists those that have no bearing on the problem.
  FlagTable(std::initializer_list<std::string_view> flags, std::string_view ignored);

  /// A command line without the flags that are ignored, and their values.
  std::string without_ignored(std::string_view arguments) const;

  /// One more spelling. `name` must outlive the table.
  void add(std::string_view spelling, std::string_view name);

  /// The name of a spelling: empty if it is ignored, and nothing if it is unknown.
  std::optional<std::string_view> name_of(std::string_view spelling) const;

 private:
  std::unordered_map<std::string_view, std::string_view> exact_;
  std::unordered_map<std::string, std::string_view> names_;
};

/// The values that one line gives, by name. It points into the line. A flag without a value has an
/// empty one, and those that the table lacks are reported as left out.
class Flags {
 public:
  /// "-m 4 --beta=1 --verify". Words that belong to no flag are passed over.
  static Flags from_command(std::string_view arguments, const FlagTable& table, Reading& reading);
  /// "{ M: 4, transA: 'N' }", as logs write YAML.
  static Flags from_flow_map(std::string_view map, const FlagTable& table, Reading& reading);

  void set(std::string_view spelling, std::string_view value, const FlagTable& table,
           Reading& reading);

  /// The value at each appearance.
  std::vector<std::string_view> all(std::string_view name) const;
  /// The last value.
  std::optional<std::string_view> find(std::string_view name) const;
  std::string_view text(std::string_view name, std::string_view otherwise = "") const;
  int64_t integer(std::string_view name, int64_t otherwise) const;
  /// Whether it is given, and is not 0, false or none.
  bool is_on(std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> values_;
};

}  // namespace gemmbench
