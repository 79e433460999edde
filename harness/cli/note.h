#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace gemmbench {

/// Tells the user something on standard error. It does not throw, even if that is a full disk.
inline void print_note(const std::string& text) {
  // A terminal may be showing a line of progress.
  const char* erase_line = isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
  std::fprintf(stderr, "%sgemmbench: %s\n", erase_line, text.c_str());
}

}  // namespace gemmbench
