#pragma once

#include <filesystem>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Throws an InputError unless the extension names a format and the file can be written. A file
/// that exists is left untouched.
void check_output(const std::filesystem::path& file);

/// Replaces `file` atomically with the run, in the format that its extension names. On a failure,
/// such as a full disk, throws an InputError and leaves the old file whole.
void write_output(const std::filesystem::path& file, const Run& run);

}  // namespace gemmbench
