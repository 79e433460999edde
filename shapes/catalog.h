#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// What it means when an input has a row for a second time.
enum class Repeat {
  adds,     ///< the model runs it again: the counts add up
  ignored,  ///< nothing, as in the results of several backends
};

/// What an importer fills: the distinct rows of one input, in order, and notes for the user.
/// Memory grows with the distinct rows only.
class Catalog {
 public:
  struct Entry {
    Fields row;    ///< canonical
    int64_t line;  ///< of its first appearance; 0 if the input has no lines
  };

  /// `source` names the input in messages.
  explicit Catalog(std::string source) : source_(std::move(source)) {}

  /// Validates a row, which may use shorthands, and rejects the input if it is not valid.
  void add(const Fields& fields, int64_t line, Repeat repeat = Repeat::adds);

  /// Tells the user of something that was skipped or simplified.
  void note(std::string_view text);

  /// Throws the InputError "SOURCE:LINE: cause".
  [[noreturn]] void reject(int64_t line, std::string_view cause) const;

  const std::vector<Entry>& entries() const { return entries_; }
  std::vector<std::string> notes() const;

 private:
  std::string source_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> index_;
  std::vector<std::string> notes_;
  int64_t added_repeats_ = 0;
};

}  // namespace gemmbench
