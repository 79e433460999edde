#include "backends/aie/image.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "backends/support/binary_file.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

constexpr uintmax_t max_file_bytes = 256 << 20;

[[noreturn]] void refuse(const std::string& file, const std::string& reason) {
  throw std::runtime_error(fmt::format("{}: {}", file, reason));
}

std::string read_file(const std::string& file) {
  if (std::filesystem::file_size(file) > max_file_bytes) {
    refuse(file, "an AIE binary is at most 256 MiB");
  }
  return read_whole_file(file);
}

/// The length that the header of the xclbin at the start of `bytes` gives.
size_t xclbin_length(const std::string& file, std::string_view bytes) {
  constexpr size_t length_offset = 304;
  constexpr size_t header_bytes = 456;
  if (!bytes.starts_with("xclbin2") || bytes.size() < header_bytes) {
    refuse(file, "not an xclbin; a compiler's outputs are the xclbin, then the instructions");
  }
  const auto length = read_record<uint64_t>(bytes, length_offset);
  if (length < header_bytes || length > bytes.size()) {
    refuse(file,
           fmt::format("the xclbin has {} bytes, but its header says {}", bytes.size(), length));
  }
  return length;
}

std::vector<uint32_t> words_of_text(const std::string& file, std::string_view text) {
  std::vector<uint32_t> words;
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (line.empty()) {
      continue;
    }
    const char* begin = line.data() + (to_lower(line).starts_with("0x") ? 2 : 0);
    const char* end = line.data() + line.size();
    const auto [stop, error] = std::from_chars(begin, end, words.emplace_back(), 16);
    if (error != std::errc() || stop != end) {
      refuse(file, fmt::format("line {} of the instructions is not a hexadecimal word", number));
    }
  }
  return words;
}

/// Names say nothing, as mlir-aie writes binary into files named .txt; but every header of a binary
/// stream holds zero bytes.
std::vector<uint32_t> words_of(const std::string& file, std::string_view bytes) {
  if (bytes.find('\0') == std::string_view::npos) {
    return words_of_text(file, bytes);
  }
  if (bytes.size() % sizeof(uint32_t) != 0) {
    refuse(file, "the instructions are not whole 32-bit words");
  }
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

/// Firmware that runs off the end of a stream hangs the array. Streams of other versions than 0.1
/// and 1.0 are taken on trust.
void require_whole(const std::string& file, const std::vector<uint32_t>& words) {
  constexpr size_t header_words = 4;
  if (words.size() < header_words) {
    refuse(file,
           "there are no instructions; name them in [compile] outputs or, for a prebuilt "
           "xclbin, in [settings] instructions");
  }
  const uint32_t version = words[0] & 0xFFFF;
  const size_t bytes = words.size() * sizeof(uint32_t);
  if ((version == 0x0100 || version == 0x0001) && words[3] > bytes) {
    refuse(file, fmt::format("the instructions have {} bytes, but their header says {}", bytes,
                             words[3]));
  }
}

}  // namespace

Image read_image(const std::string& xclbin_file, const std::string& instructions_file) {
  const std::string bytes = read_file(xclbin_file);
  const size_t length = xclbin_length(xclbin_file, bytes);
  const bool joined = instructions_file.empty();
  const std::string& source = joined ? xclbin_file : instructions_file;
  Image image{{bytes.data(), bytes.data() + length},
              words_of(source, joined ? bytes.substr(length) : read_file(source))};
  require_whole(source, image.instructions);
  return image;
}

}  // namespace gemmbench::aie
