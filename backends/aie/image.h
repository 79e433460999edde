#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gemmbench::aie {

/// What a compiler makes of one launch: the array's configuration and programs, and the stream of
/// instructions that moves the data.
struct Image {
  std::vector<char> xclbin;
  std::vector<uint32_t> instructions;
};

/// Reads an xclbin and its instructions, as hexadecimal lines or little-endian words. If
/// `instructions_file` is empty, they follow the xclbin in its file. Throws a runtime_error if
/// either is cut short or is something else.
Image read_image(const std::string& xclbin_file, const std::string& instructions_file);

}  // namespace gemmbench::aie
