#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemmbench {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The trimmed pieces of `text` between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// Parses all of `text`, or throws an InputError that names `what`.
int64_t parse_integer(std::string_view text, std::string_view what);
double parse_number(std::string_view text, std::string_view what);

/// A size such as "512M" or "4GiB"; the units are powers of 1024.
int64_t parse_bytes(std::string_view text, std::string_view what);

/// "unknown <what> 'name'", followed by the nearest of `known` or, if none is near, all of them.
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known);

/// Three significant digits with a unit: "1.50 GiB", "12.3 us".
std::string format_bytes(double bytes);
std::string format_seconds(double seconds);

/// `word` as one argument of a POSIX shell, quoted only where it must be.
std::string shell_quote(std::string_view word);

}  // namespace gemmbench
