#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gemmbench {

/// How one number is stored. The values are part of the plug-in interface: add at the end.
enum class Format : uint32_t {
  f64,
  f32,
  f16,
  bf16,
  c32,
  c64,
  i32,
  i16,
  i8,
  u8,
  e4m3fn,
  e5m2,
  e4m3fnuz,
  e5m2fnuz,
  e2m1,
  e2m3,
  e3m2,
  e8m0,
  i4,
  u4,
  i1,
};

enum class Kind { real, complex, signed_integer, unsigned_integer, power_of_two };

/// Which codes of a floating-point format are not numbers.
enum class Specials {
  none,           ///< every code is a number
  ieee,           ///< the top exponent holds infinity and NaN
  top_code,       ///< only the largest magnitude is NaN; there is no infinity
  negative_zero,  ///< the code of -0 is the one NaN; there is no infinity
};

/// One row of the table of formats. For a complex format, the fields after `bits` describe a part.
struct FormatInfo {
  Format format;
  std::string_view name;
  Kind kind;
  int bits;
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
  double max;  ///< the largest finite value

  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  bool is_complex() const { return kind == Kind::complex; }
  /// Significand bits, the hidden one included.
  int precision() const { return mantissa_bits + 1; }
  /// Codes narrower than a byte share a cell, the smallest whole number of bytes: two 4-bit codes
  /// in one byte, four 6-bit codes in three. The first code has the lowest bits.
  int codes_per_cell() const { return bits >= 8 ? 1 : (bits == 6 ? 4 : 8 / bits); }
  int cell_bytes() const { return codes_per_cell() * bits / 8; }
};

std::span<const FormatInfo> all_formats();
const FormatInfo& info(Format format);

/// f32 for c32, f64 for c64, and otherwise `format` itself.
Format part_format(Format format);

/// What a value beyond the largest finite one becomes.
enum class Overflow {
  special,   ///< infinity, else NaN, else the largest value; integers wrap
  saturate,  ///< the largest value
};

/// The value of a code. For complex formats these two handle one part.
double decode(Format format, uint64_t code);

/// The nearest code, ties to even. e8m0 rounds down. NaN becomes 0 in a format without one.
uint64_t encode(Format format, double value, Overflow overflow = Overflow::special);

inline double round_to(Format format, double value, Overflow overflow = Overflow::special) {
  return decode(format, encode(format, value, overflow));
}

/// The distance from `value` to the next larger magnitude, never below the subnormal step.
double ulp(Format format, double value);

}  // namespace gemmbench
