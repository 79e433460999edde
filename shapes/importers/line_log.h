#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shapes/catalog.h"
#include "shapes/importers/tally.h"
#include "shapes/input.h"

namespace gemmbench {

/// One kind of line. A log may mix them with each other and with any other text.
struct LineFormat {
  /// The part of a line that describes the call, without timestamps and timings; nothing if the
  /// line is of another kind, and empty if it plainly counts for nothing. It sees every line, so it
  /// must be quick.
  std::optional<std::string_view> (*find)(std::string_view line);
  /// Reads that part, once however often it appears. Throws an InputError that names the cause.
  void (*read)(std::string_view call, Reading& reading);
  /// Optional: that part without what has no bearing on its reading, so that calls which differ
  /// in nothing else are read once too.
  std::string (*essence)(std::string_view call) = nullptr;
};

/// Logs and scripts with a call on each line, in any format that line_log.cpp lists. A backslash
/// continues a line, # starts a comment, and a leading number is a count, as `uniq -c` writes it.
bool is_line_log(std::string_view head);
void read_line_log(Input& input, Catalog& catalog);

}  // namespace gemmbench
