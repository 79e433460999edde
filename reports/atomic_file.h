#pragma once

#include <filesystem>
#include <string_view>

namespace gemmbench {

/// Throws an InputError if `replace_file` would be refused. Leaves the file as it is.
void check_replaceable(const std::filesystem::path& file);

/// Gives `file` this content, or throws an InputError and leaves it as it was: neither a reader nor
/// a power cut sees half of it. Symbolic links and permissions are kept. A pipe or a device is
/// written in place.
void replace_file(const std::filesystem::path& file, std::string_view content);

}  // namespace gemmbench
