// Reading and writing one element of any format. Callers pass constant formats, so each call
// compiles to the code of that format alone.
#ifndef GEMMBENCH_ELEMENTS_H
#define GEMMBENCH_ELEMENTS_H

#include "dialect.h"

// A recipe's a_format, a_scaling and so on.
#define F64 0
#define F32 1
#define F16 2
#define BF16 3
#define C32 4
#define C64 5
#define I32 6
#define I16 7
#define I8 8
#define U8 9
#define E4M3FN 10
#define E5M2 11
#define E4M3FNUZ 12
#define E5M2FNUZ 13
#define E2M1 14
#define E2M3 15
#define E3M2 16
#define E8M0 17

#define UNSCALED 0
#define SCALE_BLOCK 1
#define SCALE_ROW 2
#define SCALE_TENSOR 3

#define F32_INFINITY 0x7f800000u
#define F32_NAN 0x7fc00000u

/// Of a format of at most 32 bits.
FUNCTION int format_bits(int format) {
  switch (format) {
    case F32:
    case I32:
      return 32;
    case F16:
    case BF16:
    case I16:
      return 16;
    case E2M3:
    case E3M2:
      return 6;
    case E2M1:
      return 4;
    default:
      return 8;
  }
}

/// Of a floating-point format of at most 16 bits.
FUNCTION int mantissa_bits(int format) {
  switch (format) {
    case F16:
      return 10;
    case BF16:
      return 7;
    case E4M3FN:
    case E4M3FNUZ:
    case E2M3:
      return 3;
    case E2M1:
      return 1;
    default:
      return 2;
  }
}

FUNCTION int lacks_negative_zero(int format) {
  return format == E4M3FNUZ || format == E5M2FNUZ;
}

FUNCTION int has_infinity(int format) {
  return format == F16 || format == BF16 || format == E5M2;
}

FUNCTION int exponent_bias(int format) {
  const int exponent_bits = format_bits(format) - 1 - mantissa_bits(format);
  return (1 << (exponent_bits - 1)) - 1 + lacks_negative_zero(format);
}

FUNCTION u32 sign_bit(int format) {
  return 1u << (format_bits(format) - 1);
}

/// The code of the largest finite value.
FUNCTION u32 largest_code(int format) {
  const u32 reserved = has_infinity(format) ? 1u << mantissa_bits(format) : format == E4M3FN;
  return sign_bit(format) - 1 - reserved;
}

FUNCTION float power_of_two(int exponent) {
  return AS_FLOAT((u32)(exponent + 127) << 23);
}

FUNCTION int codes_per_cell(int format) {
  return format == E2M1 ? 2 : (format == E2M3 || format == E3M2 ? 4 : 1);
}

/// The bits of the code at `position` in a cell.
FUNCTION u32 load_code(int format, GLOBAL const void* data, i64 cell, int position) {
  GLOBAL const u8* bytes = (GLOBAL const u8*)data;
  switch (format_bits(format)) {
    case 32:
      return ((GLOBAL const u32*)data)[cell];
    case 16:
      return ((GLOBAL const u16*)data)[cell];
    case 6:
      bytes += 3 * cell;
      return (bytes[0] | (u32)bytes[1] << 8 | (u32)bytes[2] << 16) >> (6 * position) & 63;
    case 4:
      return bytes[cell] >> (4 * position) & 15;
    default:
      return bytes[cell];
  }
}

FUNCTION void store_code(int format, GLOBAL void* data, i64 cell, u32 code) {
  if (format_bits(format) == 32) {
    ((GLOBAL u32*)data)[cell] = code;
  } else if (format_bits(format) == 16) {
    ((GLOBAL u16*)data)[cell] = (u16)code;
  } else {
    ((GLOBAL u8*)data)[cell] = (u8)code;
  }
}

/// Sign-extended where the format has a sign.
FUNCTION u32 decode_integer(int format, u32 code) {
  return format == U8 ? code : (code ^ sign_bit(format)) - sign_bit(format);
}

FUNCTION float decode_real(int format, u32 code) {
  if (format == F32 || format == BF16) {
    return AS_FLOAT(code << (32 - format_bits(format)));
  }
  if (format == E8M0) {
    return AS_FLOAT(code == 255 ? F32_NAN : (code == 0 ? 1u << 22 : code << 23));
  }
  const int mantissa = mantissa_bits(format);
  const int bias = exponent_bias(format);
  const u32 magnitude = code & (sign_bit(format) - 1);
  u32 bits = magnitude >> mantissa == 0
                 ? FLOAT_BITS((float)magnitude * power_of_two(1 - bias - mantissa))
                 : (magnitude << (23 - mantissa)) + ((u32)(127 - bias) << 23);
  if (magnitude > largest_code(format)) {
    bits = has_infinity(format) && magnitude == largest_code(format) + 1 ? F32_INFINITY : F32_NAN;
  }
  if (lacks_negative_zero(format) && code == sign_bit(format)) {
    bits = F32_NAN;
  }
  return AS_FLOAT(bits | (code & sign_bit(format)) << (32 - format_bits(format)));
}

/// The nearest code of a format of 8 bits or more, ties to even. Overflow gives infinity or NaN.
FUNCTION u32 encode_real(int format, float value) {
  const u32 bits = FLOAT_BITS(value);
  if (format == F32) {
    return bits;
  }
  const int dropped = 23 - mantissa_bits(format);
  const int bias = exponent_bias(format);
  const u32 magnitude = bits & 0x7fffffffu;
  const u32 rebiased = magnitude - ((u32)(127 - bias) << 23);
  u32 code = (rebiased + (1u << (dropped - 1)) - 1 + (rebiased >> dropped & 1)) >> dropped;
  if (format != BF16 && magnitude < (u32)(128 - bias) << 23) {
    // The last place of this sum is the format's subnormal step, so the addition does the rounding.
    const float carrier = power_of_two(1 - bias + dropped);
    code = FLOAT_BITS(AS_FLOAT(magnitude) + carrier) - FLOAT_BITS(carrier);
  }
  if (lacks_negative_zero(format) && (code == 0 || code > largest_code(format))) {
    return code == 0 ? 0 : sign_bit(format);
  }
  if (code > largest_code(format)) {
    code = magnitude > F32_INFINITY ? sign_bit(format) - 1 : largest_code(format) + 1;
  }
  return code | (bits >> 31 != 0 ? sign_bit(format) : 0);
}

#endif
