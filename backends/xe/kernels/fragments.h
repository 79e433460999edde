// The DPAS instruction, and the way of its operands through local memory. It multiplies 8 pieces of
// A by SUB_GROUP pieces of B. A lane holds one piece of B, its share of each piece of A, and the 8
// sums of its column.
#ifndef GEMMBENCH_XE_FRAGMENTS_H
#define GEMMBENCH_XE_FRAGMENTS_H

#include "operands.h"

#define OVERLOADED __attribute__((overloadable))
OVERLOADED uint8 intel_sub_group_block_read8(const __local uint* words);
OVERLOADED ushort8 intel_sub_group_block_read_us8(const __local ushort* halves);

#if SUB_GROUP == 8
typedef uint8 Rows;
#define AS_SIGNED(rows) as_int8(rows)
#else
typedef ushort8 Rows;
#define AS_SIGNED(rows) as_short8(rows)
#endif

FUNCTION Sums dpas(Rows a, Piece b, Sums sums) {
#if A_FORMAT == I8 && B_FORMAT == I8
  return intel_sub_group_i8_i8_matrix_mad_k32(AS_SIGNED(a), as_int8(b), sums);
#elif A_FORMAT == I8
  return intel_sub_group_i8_u8_matrix_mad_k32(AS_SIGNED(a), b, sums);
#elif B_FORMAT == I8
  return intel_sub_group_u8_i8_matrix_mad_k32(a, as_int8(b), sums);
#elif IS_INTEGER
  return intel_sub_group_u8_u8_matrix_mad_k32(a, b, sums);
#elif A_FORMAT == F16
  return intel_sub_group_f16_f16_matrix_mad_k16(AS_SIGNED(a), as_int8(b), sums);
#else
  return intel_sub_group_bf16_bf16_matrix_mad_k16(AS_SIGNED(a), as_int8(b), sums);
#endif
}

/// Shares out 8 consecutive pieces of A among the lanes.
FUNCTION Rows read_rows(__local const Piece* pieces) {
#if SUB_GROUP == 8
  return intel_sub_group_block_read8((__local const uint*)pieces);
#else
  return intel_sub_group_block_read_us8((__local const ushort*)pieces);
#endif
}

/// Pieces of B are interleaved by words within each SUB_GROUP of them, as a block read takes them.
FUNCTION void write_column(__local uint* words, int index, Piece piece) {
  words += index / SUB_GROUP * SUB_GROUP * 8 + index % SUB_GROUP;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    words[i * SUB_GROUP] = piece[i];
  }
}

/// Gives lane i the piece `first` + i.
FUNCTION Piece read_columns(__local const uint* words, int first) {
  return intel_sub_group_block_read8(words + first * 8);
}

#endif
