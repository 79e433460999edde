#pragma once

#include <string>
#include <string_view>

namespace gemmbench {

/// `text` with U+FFFD in place of whatever is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 that cannot steer a terminal and is legal in XML: control characters other than
/// line feed and tab are spelt out, as in "\x1b".
std::string printable(std::string_view text);

/// `printable`, with spaces for line feeds and tabs.
std::string printable_line(std::string_view text);

/// The first `limit` characters of UTF-8 text, ending in "..." if there were more.
std::string shortened(std::string_view text, size_t limit);

}  // namespace gemmbench
