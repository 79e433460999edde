#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmbench {

/// All that a disassembler prints of `binary`, however long. The binary is saved as `file_name`,
/// which is added to `command`. Throws Unsupported if that is missing, fails, or outlasts
/// `timeout_s` (0 for no limit).
std::string listing_of(std::string_view binary, const std::string& file_name,
                       std::vector<std::string> command, double timeout_s);

}  // namespace gemmbench
