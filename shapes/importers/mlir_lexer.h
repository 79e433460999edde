#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gemmbench {

/// MLIR's text as tokens, without comments: words (with any sigil, and "4x?xf32" as one), strings
/// with their quotes, "->", and single marks. It knows no op, so any dialect may surround linalg.
class MlirLexer {
 public:
  explicit MlirLexer(std::string_view text) : rest_(text) { next(); }

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view next();
  bool accept(std::string_view token);
  /// The line of the token that `peek` shows.
  int64_t line() const { return line_; }

  /// Takes the bracket that comes next, up to its partner, and returns the text between them.
  /// Throws an InputError if there is no such pair.
  std::string_view group();
  /// Takes a type or an attribute, such as `tensor<4xf32>`, `#map` or `[1, 2]`.
  std::string_view value();

 private:
  void skip_space();

  std::string_view rest_;
  std::string_view token_;
  int64_t line_ = 1;
};

bool is_opening(std::string_view token);

/// The trimmed pieces of `text` between the commas that are in no bracket.
std::vector<std::string_view> mlir_list(std::string_view text);

}  // namespace gemmbench
