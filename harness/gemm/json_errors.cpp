#include "harness/gemm/json_errors.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"

namespace gemmbench {

void check_json_depth(std::string_view text, int max_depth) {
  int64_t depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted) {
      at += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > max_depth) {
      throw InputError(fmt::format("nested more than {} deep", max_depth));
    }
    quoted = quoted != (c == '"');
  }
}

std::string_view cause_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find(' ') + 1) : text;
}

}  // namespace gemmbench
