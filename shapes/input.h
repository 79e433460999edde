#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gemmbench {

/// The text of a catalogue, read once from start to end, so that it may be a pipe or larger than
/// memory. A byte order mark is skipped. Every failure is an InputError that names the input.
class Input {
 public:
  static constexpr size_t head_bytes = size_t{64} << 10;
  static constexpr size_t max_line_bytes = size_t{1} << 20;

  /// "-" is standard input.
  explicit Input(const std::filesystem::path& file);
  Input(std::string name, std::string_view text);

  const std::string& name() const { return name_; }
  /// Empty unless the text comes from a file.
  const std::filesystem::path& file() const { return file_; }

  /// The first `head_bytes`, by which formats are told apart. Looking consumes nothing.
  std::string_view head() const { return head_; }

  /// The next line with its ending (LF, CRLF or CR), valid until the next call.
  std::optional<std::string_view> next_line();
  /// The number of the line last returned, from 1.
  int64_t line_number() const { return line_number_; }

  /// All that is left, for formats that cannot be streamed.
  std::string rest(size_t max_bytes);

 private:
  void start();
  bool read_more();

  std::string name_;
  std::filesystem::path file_;
  std::unique_ptr<std::istream> stream_;
  std::string head_;
  std::string buffer_;
  size_t position_ = 0;
  int64_t line_number_ = 0;
};

}  // namespace gemmbench
