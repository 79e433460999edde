#include "harness/gemm/format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace gemmbench {
namespace {

constexpr double f64_max = std::numeric_limits<double>::max();
constexpr double f32_max = std::numeric_limits<float>::max();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A format that workloads name and no backend has. No code refers to one, so it has no enumerator.
constexpr Format foreign(uint32_t number) {
  return static_cast<Format>(static_cast<uint32_t>(Format::i1) + number);
}

// format, name, kind, bits, exponent bits, mantissa bits, bias, specials, max
constexpr auto formats = std::to_array<FormatInfo>({
    {Format::f64, "f64", Kind::real, 64, 11, 52, 1023, Specials::ieee, f64_max},
    {Format::f32, "f32", Kind::real, 32, 8, 23, 127, Specials::ieee, f32_max},
    {Format::f16, "f16", Kind::real, 16, 5, 10, 15, Specials::ieee, 65504},
    {Format::bf16, "bf16", Kind::real, 16, 8, 7, 127, Specials::ieee, 0x1.fep127},
    {Format::c32, "c32", Kind::complex, 64, 8, 23, 127, Specials::ieee, f32_max},
    {Format::c64, "c64", Kind::complex, 128, 11, 52, 1023, Specials::ieee, f64_max},
    {Format::i32, "i32", Kind::signed_integer, 32, 0, 30, 0, Specials::none, 2147483647},
    {Format::i16, "i16", Kind::signed_integer, 16, 0, 14, 0, Specials::none, 32767},
    {Format::i8, "i8", Kind::signed_integer, 8, 0, 6, 0, Specials::none, 127},
    {Format::u8, "u8", Kind::unsigned_integer, 8, 0, 7, 0, Specials::none, 255},
    {Format::e4m3fn, "e4m3fn", Kind::real, 8, 4, 3, 7, Specials::top_code, 448},
    {Format::e5m2, "e5m2", Kind::real, 8, 5, 2, 15, Specials::ieee, 57344},
    {Format::e4m3fnuz, "e4m3fnuz", Kind::real, 8, 4, 3, 8, Specials::negative_zero, 240},
    {Format::e5m2fnuz, "e5m2fnuz", Kind::real, 8, 5, 2, 16, Specials::negative_zero, 57344},
    {Format::e2m1, "e2m1", Kind::real, 4, 2, 1, 1, Specials::none, 6},
    {Format::e2m3, "e2m3", Kind::real, 6, 2, 3, 1, Specials::none, 7.5},
    {Format::e3m2, "e3m2", Kind::real, 6, 3, 2, 3, Specials::none, 28},
    {Format::e8m0, "e8m0", Kind::power_of_two, 8, 8, 0, 127, Specials::top_code, 0x1p127},
    {Format::i4, "i4", Kind::signed_integer, 4, 0, 2, 0, Specials::none, 7},
    {Format::u4, "u4", Kind::unsigned_integer, 4, 0, 3, 0, Specials::none, 15},
    {Format::i1, "i1", Kind::unsigned_integer, 1, 0, 0, 0, Specials::none, 1},
    {foreign(1), "i64", Kind::signed_integer, 64, 0, 62, 0, Specials::none, 0x1p63},
    {foreign(2), "u64", Kind::unsigned_integer, 64, 0, 63, 0, Specials::none, 0x1p64},
    {foreign(3), "u32", Kind::unsigned_integer, 32, 0, 31, 0, Specials::none, 4294967295},
    {foreign(4), "u16", Kind::unsigned_integer, 16, 0, 15, 0, Specials::none, 65535},
    {foreign(5), "i2", Kind::signed_integer, 2, 0, 0, 0, Specials::none, 1},
    {foreign(6), "u2", Kind::unsigned_integer, 2, 0, 1, 0, Specials::none, 3},
    {foreign(7), "tf32", Kind::real, 32, 8, 10, 127, Specials::ieee, 0x1.ffcp127},
    {foreign(8), "e4m3ieee", Kind::real, 8, 4, 3, 7, Specials::ieee, 240},
    {foreign(9), "e4m3b11fnuz", Kind::real, 8, 4, 3, 11, Specials::negative_zero, 30},
    {foreign(10), "e3m4", Kind::real, 8, 3, 4, 3, Specials::ieee, 15.5},
    {foreign(11), "e3m0", Kind::real, 4, 3, 0, 3, Specials::none, 16},
});

constexpr uint64_t low_bits(int count) {
  return (uint64_t{1} << count) - 1;
}

/// 2^exponent, for exponents in the normal range of a double.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// The exponent of the binade that holds `magnitude`, where the subnormals share the lowest.
int binade(const FormatInfo& f, double magnitude) {
  return std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - f.bias);
}

double decode_real(const FormatInfo& f, uint64_t code) {
  const int width = f.exponent_bits + f.mantissa_bits;
  const bool negative = ((code >> width) & 1) != 0;
  const uint64_t magnitude = code & low_bits(width);
  const uint64_t exponent = magnitude >> f.mantissa_bits;
  const uint64_t mantissa = magnitude & low_bits(f.mantissa_bits);
  if (f.specials == Specials::ieee && exponent == low_bits(f.exponent_bits)) {
    return mantissa != 0 ? not_a_number : (negative ? -infinity : infinity);
  }
  if ((f.specials == Specials::top_code && magnitude == low_bits(width)) ||
      (f.specials == Specials::negative_zero && negative && magnitude == 0)) {
    return not_a_number;
  }
  const uint64_t significand = exponent == 0 ? mantissa : mantissa | uint64_t{1} << f.mantissa_bits;
  const int shift = std::max(static_cast<int>(exponent), 1) - f.bias - f.mantissa_bits;
  const double value = static_cast<double>(significand) * power_of_two(shift);
  return negative ? -value : value;
}

/// Codes count up with magnitude, so rounding up out of a binade lands on the next one's first
/// code.
uint64_t magnitude_code(const FormatInfo& f, double magnitude) {
  const int exponent = binade(f, magnitude);
  const double steps = magnitude * power_of_two(f.mantissa_bits - exponent);
  // Adding 2^52 leaves no bits for a fraction, so the sum is rounded to an integer, ties to even.
  const uint64_t rounded = std::bit_cast<uint64_t>(steps + 0x1p52) & low_bits(52);
  return (static_cast<uint64_t>(exponent + f.bias - 1) << f.mantissa_bits) + rounded;
}

uint64_t nan_code(const FormatInfo& f) {
  const int width = f.exponent_bits + f.mantissa_bits;
  if (f.specials == Specials::none) {
    return 0;
  }
  return f.specials == Specials::negative_zero ? uint64_t{1} << width : low_bits(width);
}

uint64_t encode_real(const FormatInfo& f, double value, Overflow overflow) {
  if (std::isnan(value)) {
    return nan_code(f);
  }
  const uint64_t sign =
      std::signbit(value) ? uint64_t{1} << (f.exponent_bits + f.mantissa_bits) : 0;
  const uint64_t largest = magnitude_code(f, f.max);
  const uint64_t code = magnitude_code(f, std::min(std::abs(value), 2 * f.max));
  if (code <= largest) {
    return code == 0 && f.specials == Specials::negative_zero ? 0 : sign | code;
  }
  if (overflow == Overflow::saturate || f.specials == Specials::none) {
    return sign | largest;
  }
  return f.specials == Specials::negative_zero ? nan_code(f) : sign | (largest + 1);
}

uint64_t encode_integer(const FormatInfo& f, double value, Overflow overflow) {
  if (std::isnan(value)) {
    return 0;
  }
  if (overflow == Overflow::saturate || std::isinf(value)) {
    value = std::clamp(value, f.kind == Kind::signed_integer ? -f.max - 1 : 0, f.max);
  }
  if (std::abs(value) >= 0x1p62) {
    value = std::fmod(value, 0x1p32);
  }
  return static_cast<uint64_t>(std::llrint(value)) & low_bits(f.bits);
}

}  // namespace

std::span<const FormatInfo> all_formats() {
  return formats;
}

const FormatInfo& info(Format format) {
  return formats[static_cast<size_t>(format)];
}

Format part_format(Format format) {
  return format == Format::c32 ? Format::f32 : (format == Format::c64 ? Format::f64 : format);
}

double decode(Format format, uint64_t code) {
  const FormatInfo& f = info(part_format(format));
  if (f.format == Format::f64) {
    return std::bit_cast<double>(code);
  }
  if (f.format == Format::f32) {
    return std::bit_cast<float>(static_cast<uint32_t>(code));
  }
  code &= low_bits(f.bits);
  switch (f.kind) {
    case Kind::unsigned_integer:
      return static_cast<double>(code);
    case Kind::signed_integer:
      return static_cast<double>(static_cast<int64_t>(code << (64 - f.bits)) >> (64 - f.bits));
    case Kind::power_of_two:
      return code == nan_code(f) ? not_a_number : power_of_two(static_cast<int>(code) - f.bias);
    default:
      return decode_real(f, code);
  }
}

uint64_t encode(Format format, double value, Overflow overflow) {
  const FormatInfo& f = info(part_format(format));
  if (f.format == Format::f64) {
    return std::bit_cast<uint64_t>(overflow == Overflow::saturate ? std::clamp(value, -f.max, f.max)
                                                                  : value);
  }
  if (f.kind == Kind::power_of_two) {
    return std::isnan(value) ? nan_code(f)
                             : std::ilogb(std::clamp(std::abs(value), 1 / f.max, f.max)) + f.bias;
  }
  return f.is_integer() ? encode_integer(f, value, overflow) : encode_real(f, value, overflow);
}

double ulp(Format format, double value) {
  const FormatInfo& f = info(format);
  return f.is_integer() ? 1 : std::ldexp(1.0, binade(f, std::abs(value)) - f.mantissa_bits);
}

}  // namespace gemmbench
