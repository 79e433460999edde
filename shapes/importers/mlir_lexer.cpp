#include "shapes/importers/mlir_lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_.$?%#!@^").find(c) != std::string_view::npos;
}

bool is_closing(std::string_view token) {
  return token == ")" || token == "]" || token == "}" || token == ">";
}

size_t token_length(std::string_view text) {
  if (text.starts_with('"')) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n') {
      end += text[end] == '\\' ? 2 : 1;
    }
    return end < text.size() && text[end] == '"' ? end + 1 : std::min(end, text.size());
  }
  if (text.starts_with("->")) {
    return 2;
  }
  const size_t word = std::ranges::find_if_not(text, is_in_word) - text.begin();
  return std::min(std::max<size_t>(word, 1), text.size());
}

}  // namespace

bool is_opening(std::string_view token) {
  return token == "(" || token == "[" || token == "{" || token == "<";
}

void MlirLexer::skip_space() {
  while (!rest_.empty()) {
    if (rest_.starts_with("//")) {
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
      line_ += rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n")) ? 1 : 0;
      rest_.remove_prefix(1);
    } else {
      return;
    }
  }
}

std::string_view MlirLexer::next() {
  skip_space();
  const std::string_view following = rest_.substr(0, token_length(rest_));
  rest_.remove_prefix(following.size());
  return std::exchange(token_, following);
}

bool MlirLexer::accept(std::string_view token) {
  const bool is_next = peek() == token;
  if (is_next) {
    next();
  }
  return is_next;
}

std::string_view MlirLexer::group() {
  const std::string_view opening = next();
  if (!is_opening(opening)) {
    throw InputError(fmt::format("expected a bracket, not '{}'", opening));
  }
  for (int64_t depth = 1; !peek().empty();) {
    const std::string_view token = next();
    depth += is_opening(token) ? 1 : (is_closing(token) ? -1 : 0);
    if (depth == 0) {
      return {opening.end(), token.begin()};
    }
  }
  throw InputError(fmt::format("a {} is not closed", opening));
}

std::string_view MlirLexer::value() {
  const std::string_view first = peek();
  if (!is_opening(first)) {
    next();
    if (peek() != "<") {
      return first;
    }
  }
  return {first.begin(), group().end() + 1};
}

std::vector<std::string_view> mlir_list(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (MlirLexer lexer(text); !lexer.peek().empty(); lexer.accept(",")) {
    const char* begin = lexer.peek().data();
    const char* end = begin;
    while (!lexer.peek().empty() && lexer.peek() != ",") {
      end = lexer.value().end();
    }
    pieces.emplace_back(begin, end);
  }
  return pieces;
}

}  // namespace gemmbench
