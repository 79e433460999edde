#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gemmbench {

/// Integers as text that is short if neighbours are alike. dashboards/page/data.js reads it.
///
/// Each integer is written as its difference from the one before, with the sign in the lowest bit;
/// a difference of 0 is followed by how many there are in a row. A number is base64 digits of five
/// bits, lowest first, with 32 added to all but the last.
class PackedColumn {
 public:
  void add(int64_t value) {
    ++size_;
    if (value == last_) {
      ++repeats_;
      return;
    }
    write_repeats();
    write(value > last_ ? 2 * (value - last_) : (2 * (last_ - value)) - 1);
    last_ = value;
  }

  size_t size() const { return size_; }

  const std::string& text() {
    write_repeats();
    return text_;
  }

 private:
  void write(int64_t number) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; number >= 32; number /= 32) {
      text_ += digits[32 + (number % 32)];
    }
    text_ += digits[number];
  }

  void write_repeats() {
    if (repeats_ > 0) {
      write(0);
      write(repeats_);
      repeats_ = 0;
    }
  }

  std::string text_;
  int64_t last_ = 0;
  int64_t repeats_ = 0;
  size_t size_ = 0;
};

}  // namespace gemmbench
