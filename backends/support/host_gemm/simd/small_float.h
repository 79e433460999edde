#pragma once

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

/// Converts between f32 and any narrower floating-point format, a vector at a time.
class SmallFloat {
 public:
  explicit SmallFloat(const Encoding& encoding)
      : format_(encoding),
        sign_(1U << (encoding.bits - 1)),
        dropped_bits_(23 - encoding.mantissa_bits),
        rebias_(static_cast<uint32_t>(127 - encoding.bias) << 23),
        // The unit in the last place of this number is the format's subnormal step.
        subnormal_base_(rebias_ + (static_cast<uint32_t>(1 + dropped_bits_) << 23)) {}

  Floats decode(Words codes) const {
    const Words magnitude = codes & (sign_ - 1);
    const Floats subnormal = as<Floats>(magnitude + subnormal_base_) - as<float>(subnormal_base_);
    Words bits = (magnitude << dropped_bits_) + rebias_;
    bits = below(magnitude, 1U << format_.mantissa_bits) ? as<Words>(subnormal) : bits;
    bits = below(magnitude, format_.largest + 1) ? bits : f32_nan;
    if (format_.infinity != 0) {
      bits = magnitude == format_.infinity ? f32_infinity : bits;
    } else if (format_.nan == sign_) {
      bits = codes == sign_ ? f32_nan : bits;
    }
    return as<Floats>(bits | ((codes << (32 - format_.bits)) & f32_sign));
  }

  /// Rounds to nearest, ties to even. Too large a value becomes infinity, or else NaN.
  Words encode(Floats values) const {
    const Words magnitude = as<Words>(values) & ~f32_sign;
    const Words rounding = ((magnitude >> dropped_bits_) & 1) + ((1U << (dropped_bits_ - 1)) - 1);
    const Words subnormal =
        as<Words>(as<Floats>(magnitude) + as<float>(subnormal_base_)) - subnormal_base_;
    Words codes = (magnitude - rebias_ + rounding) >> dropped_bits_;
    codes = below(magnitude, rebias_ + (1U << 23)) ? subnormal : codes;
    const uint32_t overflow = format_.infinity != 0 ? format_.infinity : format_.nan;
    codes = below(codes, format_.largest + 1) ? codes : overflow;
    codes = below(magnitude, f32_infinity + 1) ? codes : format_.nan;
    const Words with_sign = codes | ((as<Words>(values) >> (32 - format_.bits)) & sign_);
    // Where the code of -0 means NaN, zero has no sign.
    return format_.nan == sign_ ? (codes == 0 ? codes : with_sign) : with_sign;
  }

 private:
  static constexpr uint32_t f32_sign = 0x80000000;
  static constexpr uint32_t f32_infinity = 0x7f800000;
  static constexpr uint32_t f32_nan = 0x7fc00000;

  /// Compares as signed numbers, which is all that AVX2 can do in one step.
  static Ints below(Words values, uint32_t limit) {
    return as<Ints>(values) < static_cast<int32_t>(limit);
  }

  Encoding format_;
  uint32_t sign_;
  int dropped_bits_;
  uint32_t rebias_;
  uint32_t subnormal_base_;
};

}  // namespace
}  // namespace gemmbench::host_gemm
