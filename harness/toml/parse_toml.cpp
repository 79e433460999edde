#include "harness/toml/parse_toml.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/gemm/errors.h"

namespace gemmbench {

toml::table parse_toml(const std::string& text, const std::string& file) {
  // toml++ limits the nesting of values, but recurses without limit on that of dotted keys.
  static const RE2 deep_key(R"((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32})",
                            RE2::Latin1);
  if (RE2::PartialMatch(text, deep_key)) {
    throw InputError(file + ": a key is nested more than 32 deep");
  }
  try {
    return toml::parse(text, file);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
}

}  // namespace gemmbench
