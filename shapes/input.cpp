#include "shapes/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

/// Bytes before the first CR or LF. It searches a piece at a time, so that a file with only one of
/// the two is not read to its end for the other.
size_t line_length(std::string_view text) {
  constexpr size_t piece_bytes = 512;
  for (size_t start = 0; start < text.size(); start += piece_bytes) {
    const std::string_view piece = text.substr(start, piece_bytes);
    const size_t feed = piece.find('\n');
    if (const size_t end = std::min(feed, piece.substr(0, feed).find('\r')); end < piece.size()) {
      return start + end;
    }
  }
  return text.size();
}

}  // namespace

Input::Input(const std::filesystem::path& file) {
  if (file == "-") {
    name_ = "standard input";
    stream_ = std::make_unique<std::istream>(std::cin.rdbuf());
  } else {
    name_ = file.string();
    file_ = file;
    stream_ = std::make_unique<std::ifstream>(file, std::ios::binary);
  }
  start();
}

Input::Input(std::string name, std::string_view text)
    : name_(std::move(name)), stream_(std::make_unique<std::istringstream>(std::string(text))) {
  start();
}

void Input::start() {
  read_more();
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  position_ = buffer_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  head_ = buffer_.substr(position_);
  if (head_.find('\0') != std::string::npos) {
    throw InputError(
        fmt::format("{}: not UTF-8 text: it has a zero byte, as workbooks, UTF-16 and compressed "
                    "files do; unpack it, or save it as UTF-8",
                    name_));
  }
}

bool Input::read_more() {
  buffer_.erase(0, position_);
  position_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + head_bytes);
  stream_->read(&buffer_[kept], head_bytes);
  if (stream_->fail() && !stream_->eof()) {
    throw InputError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  buffer_.resize(kept + stream_->gcount());
  return buffer_.size() > kept;
}

std::optional<std::string_view> Input::next_line() {
  size_t length = 0;
  do {
    length += line_length(std::string_view(buffer_).substr(position_ + length));
    if (length > max_line_bytes) {
      throw InputError(fmt::format("{}:{}: the line is longer than {}", name_, line_number_ + 1,
                                   format_bytes(max_line_bytes)));
    }
    // The byte after a CR decides where the line ends, so it must have been read too.
  } while (position_ + length + 2 > buffer_.size() && read_more());

  const std::string_view unread = std::string_view(buffer_).substr(position_);
  if (unread.empty()) {
    return std::nullopt;
  }
  const std::string_view line =
      unread.substr(0, length + (unread.substr(length).starts_with("\r\n") ? 2 : 1));
  position_ += line.size();
  ++line_number_;
  return line;
}

std::string Input::rest(size_t max_bytes) {
  while (read_more()) {
    if (buffer_.size() > max_bytes) {
      throw InputError(fmt::format("{}: larger than the limit of {} for its format", name_,
                                   format_bytes(max_bytes)));
    }
  }
  return std::exchange(buffer_, {});
}

}  // namespace gemmbench
