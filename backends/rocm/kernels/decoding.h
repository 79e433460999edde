#pragma once

#include "wave.h"

/// What decode_real gives, without its branches. A narrow code's fields are moved to those of an
/// f16, so that the hardware's conversion takes care of subnormals.
INLINE float value_of(int format, u32 code) {
  // The top exponent of e5m2fnuz holds numbers, which that of f16 does not.
  if (format == F32 || format == BF16 || format == E8M0 || format == E5M2FNUZ) {
    return decode_real(format, code);
  }
  const u32 sign = code & sign_bit(format);
  const u32 magnitude = code & (sign_bit(format) - 1);
  const u16 half = sign << (16 - bits_of(format)) | magnitude << (10 - mantissa_bits(format));
  const float value =
      float(__builtin_bit_cast(_Float16, half)) * power_of_two(15 - exponent_bias(format));
  const bool is_nan =
      (format == E4M3FN && magnitude == 0x7f) || (format == E4M3FNUZ && code == 0x80);
  return is_nan ? AS_FLOAT(F32_NAN) : value;
}
