#pragma once

#include <toml++/toml.h>

#include <string>

namespace gemmbench {

/// The document, whose values know `file` and their lines. Throws an InputError that names both.
toml::table parse_toml(const std::string& text, const std::string& file);

}  // namespace gemmbench
