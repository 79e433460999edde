#pragma once

#include <exception>
#include <string_view>

namespace gemmbench {

/// Throws an InputError if JSON text nests deeper than this. Call it before parsing: copying a
/// value recurses, and the parser's own callback could refuse depth only in quadratic time.
void check_json_depth(std::string_view text, int max_depth);

/// The message without the library's "[json.exception.type_error.302] ".
std::string_view cause_of(const std::exception& error);

}  // namespace gemmbench
