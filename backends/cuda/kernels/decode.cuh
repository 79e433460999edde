// mxfp4 and mxfp8 codes to pairs of bf16, in registers.
//
// A code's bits are moved to where bf16 has its sign, the bottom of its exponent and the top of its
// mantissa. That is the right value, subnormals included, but for the exponent's bias, which one
// multiplication puts right. A second applies the scale.
#pragma once

#include "elements.h"
#include "hopper.cuh"

/// Words that hold eight codes.
template <int format>
constexpr int eight_words = format == E2M1 ? 1 : (format == BF16 || format == F16 ? 4 : 2);

constexpr u32 nan_scale = 255;

constexpr u32 exponent_pair = 0x00800080;

FUNCTION u32 scale_pair(u32 code) {
  // 2^-127 and NaN are the two that need a mantissa bit.
  return code * exponent_pair | (((code + 1) & 0xfe) == 0 ? 0x00400040u : 0);
}

/// The scale to decode these words with. A NaN among them spoils every result of its line, so it
/// may as well spoil their scale.
template <int format, int count>
FUNCTION u32 scale_or_nan(const u32 (&words)[count], u32 code) {
  u32 carries = 0;
#pragma unroll
  for (int i = 0; format == E4M3FN && i < count; ++i) {
    carries |= (words[i] & 0x7f7f7f7f) + 0x01010101;
  }
  return (carries & 0x80808080) != 0 ? nan_scale : code;
}

/// Codes q and q + 4 of eight, which are the cheapest two to take together.
template <int format>
FUNCTION u32 spread_pair(const u32* eight, int q) {
  if (format == E2M1) {
    // Two pairs share the work of putting six bits between sign and magnitude.
    const u32 signs = q < 2 ? eight[0] << 8 : eight[0];
    const u32 magnitudes = q < 2 ? eight[0] << 2 : eight[0] >> 6;
    return select_bits(0x88008800, signs, magnitudes) << (q % 2 == 0 ? 4 : 0) & 0x81c081c0;
  }
  if (format == E4M3FN) {
    return permute_bytes(eight[0], eight[1], 0xc480 + 0x1111 * q) << 4 & 0x87f087f0;
  }
  return permute_bytes(eight[q / 2], eight[2 + q / 2], 0x5410 + q % 2 * 0x2222);
}

/// The two e2m1 codes in one byte of a word.
FUNCTION u32 adjacent_pair(u32 word, int byte) {
  const u32 codes = permute_bytes(word, 0, 0x4440 + byte);
  return (codes * 0x00040040 & 0x01c001c0) | (codes * 0x01001000 & 0x80008000);
}

/// By how much the exponent's bias in bf16 exceeds that in the format.
template <int format>
constexpr u32 extra_bias = format == E2M1 ? 126 : 120;

/// The values of a pair from either function above, under a `scale_pair`.
template <int format>
FUNCTION u32 scaled(u32 pair, u32 scale) {
  constexpr u32 correction = (127 + extra_bias<format>)*exponent_pair;
  return multiply_bf16_pairs(multiply_bf16_pairs(pair, correction), scale);
}

/// Up to this scale code, both factors together fit bf16. It covers values under 16 in mxfp4, and
/// under 65536 in mxfp8.
template <int format>
constexpr u32 small_scale = 254 - extra_bias<format>;

/// Like `scaled`, in one multiplication, for a code of at most `small_scale`.
template <int format>
FUNCTION u32 scaled_by_small(u32 pair, u32 code) {
  return multiply_bf16_pairs(pair, (code + extra_bias<format>)*exponent_pair);
}
