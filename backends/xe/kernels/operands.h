// How the DPAS kernels read A and B and write C. Only the element formats are compiled in: strides,
// packing and scales are arguments, so that one binary serves every layout of a pair of formats.
#ifndef GEMMBENCH_XE_OPERANDS_H
#define GEMMBENCH_XE_OPERANDS_H

#include "elements.h"

#define IS_INTEGER (C_FORMAT == I32)

/// A loop's bound, hidden from the compiler. Some releases unroll every short loop whatever a
/// pragma says, spill, and then compile again with all arrays in memory.
#define ROLLED(count) ((count) + (int)get_global_offset(0))

/// A piece is what one line gives to one DPAS instruction: 32 bytes, once decoded.
#define PIECE (IS_INTEGER ? 32 : 16)
typedef uint8 Piece;

#if IS_INTEGER
typedef u32 Sum;
typedef int8 Sums;
#else
typedef float Sum;
typedef float8 Sums;
#endif

/// A or B as lines along K, within one batch. Strides count cells.
typedef struct {
  __global const u8* data;
  __global const u8* scales;
  i64 line_stride, step;
  int lines, length, format, pack_k, scaling, block;
} Operand;

#define OPERAND_PARAMETERS(x)                                                                    \
  __global const u8 *x##_data, __global const u8 *x##_scales, i64 x##_line_stride, i64 x##_step, \
      i64 x##_batch_stride, int x##_pack_k, int x##_scaling, int x##_block

#define GEMM_PARAMETERS                                                                   \
  int m, int n, int k, OPERAND_PARAMETERS(a), OPERAND_PARAMETERS(b), __global u8 *c_data, \
      i64 c_row_stride, i64 c_col_stride, i64 c_batch_stride, float alpha, float beta,    \
      int integer_alpha, int integer_beta

FUNCTION int cell_bytes(int format) {
  return format_bits(format) * codes_per_cell(format) / 8;
}

/// Blocks are of 32 elements with an e8m0 scale, or of 16 with an e4m3 one.
FUNCTION int block_of(Operand x, int at) {
  return x.block == 32 ? (u32)at / 32 : (u32)at / 16;
}

FUNCTION Operand in_batch(Operand x, i64 batch_stride) {
  const i64 batch = batch_stride == 0 ? 0 : get_group_id(2);
  const int line_bytes = x.scaling == SCALE_BLOCK ? block_of(x, x.length + x.block - 1)
                                                  : (x.scaling == SCALE_ROW ? 4 : 0);
  x.data += batch * batch_stride * cell_bytes(x.format);
  x.scales += batch * x.lines * line_bytes;
  return x;
}

/// The operand `x` of this work-group's batch, from GEMM_PARAMETERS.
#define OPERAND(x, lines, format)                                                       \
  in_batch((Operand){x##_data, x##_scales, x##_line_stride, x##_step, lines, k, format, \
                     x##_pack_k, x##_scaling, x##_block},                               \
           x##_batch_stride)

/// The two parts of a cell's index, and the code's place in the cell.
FUNCTION u32 line_cell(Operand x, u32 line) {
  return x.pack_k ? line : line / codes_per_cell(x.format);
}
FUNCTION u32 step_cell(Operand x, u32 at) {
  return x.pack_k ? at / codes_per_cell(x.format) : at;
}
FUNCTION int position_in_cell(Operand x, u32 line, u32 at) {
  return (x.pack_k ? at : line) % codes_per_cell(x.format);
}

FUNCTION __global const u8* address_of(Operand x, int line, int at) {
  const i64 cell = line_cell(x, line) * x.line_stride + step_cell(x, at) * x.step;
  return x.data + cell * cell_bytes(x.format);
}

FUNCTION float block_scale(Operand x, int line, int at) {
  if (x.scaling != SCALE_BLOCK) {
    return 1;
  }
  const u32 code = x.scales[(i64)line * block_of(x, x.length + x.block - 1) + block_of(x, at)];
  return x.block == 32 ? decode_real(E8M0, code) : decode_real(E4M3FN, code);
}

/// Whether DPAS takes the format as it is stored. Every other is decoded to bf16.
FUNCTION int is_native(int format) {
  return IS_INTEGER || format_bits(format) == 16;
}

/// A code as DPAS takes it. Times its block's scale it has at most six significant bits, so it is
/// exact in bf16.
FUNCTION u32 decoded(int format, u32 code, float scale) {
  return is_native(format) ? code : as_uint(decode_real(format, code) * scale) >> 16;
}

FUNCTION u32 code_in_words(int format, const u32* words, int index) {
  const int bits = format_bits(format);
  const int word = index * bits / 32;
  const int shift = index * bits % 32;
  const u32 carried = shift + bits > 32 ? words[word + 1] << (32 - shift) : 0;
  return (words[word] >> shift | carried) & ((1u << bits) - 1);
}

FUNCTION Piece load_dense_piece(int format, __global const u32* source, float scale) {
  if (is_native(format)) {
    return vload8(0, source);
  }
  u32 words[5] = {0};
#pragma unroll
  for (int i = 0; i < format_bits(format) / 2; ++i) {
    words[i] = source[i];
  }
  Piece piece;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    piece[i] = decoded(format, code_in_words(format, words, 2 * i), scale) |
               decoded(format, code_in_words(format, words, 2 * i + 1), scale) << 16;
  }
  return piece;
}

/// Reads codes one by one, with zeros past the end of the line. Where it is the lines that are
/// next to each other in memory, so are the reads of a sub-group. Going a quarter at a time leaves
/// the registers to the sums.
FUNCTION Piece gather_piece(Operand x, int line, int at, float scale) {
  __global const u8* cell = address_of(x, line, at);
  Piece piece = 0;
  for (int quarter = 0; quarter < ROLLED(4); ++quarter, at += PIECE / 4) {
    uint2 words = 0;
#pragma unroll
    for (int i = 0; i < PIECE / 4; ++i) {
      const u32 code = load_code(x.format, cell, 0, position_in_cell(x, line, i));
      const int bit = i * 256 / PIECE;
      words[bit / 32] |= (at + i < x.length ? decoded(x.format, code, scale) : 0) << bit % 32;
      const int moves = at + i + 1 < x.length && step_cell(x, i + 1) != step_cell(x, i);
      cell += moves ? x.step * cell_bytes(x.format) : 0;
    }
    piece = (Piece)(piece.s23, piece.hi, words);
  }
  return piece;
}

/// The piece of a line that starts at `at`, a multiple of PIECE. Lines past the last repeat it.
FUNCTION Piece load_piece(Operand x, int line, int at) {
  if (at >= x.length) {
    return 0;
  }
  line = min(line, x.lines - 1);
  __global const u8* start = address_of(x, line, at);
  const float scale = is_native(x.format) ? 1 : block_scale(x, line, at);
  const int is_dense = x.step == 1 && (x.pack_k || codes_per_cell(x.format) == 1) &&
                       at + PIECE <= x.length && (size_t)start % 4 == 0;
  return is_dense ? load_dense_piece(x.format, (__global const u32*)start, scale)
                  : gather_piece(x, line, at, scale);
}

/// C within one batch.
typedef struct {
  __global u8* data;
  i64 row_stride, col_stride;
  Sum alpha, beta;
} Output;

#if IS_INTEGER
#define FACTORS integer_alpha, integer_beta
#else
#define FACTORS alpha, beta
#endif

#define OUTPUT                                                                                   \
  (Output) {                                                                                     \
    c_data + get_group_id(2) * c_batch_stride *cell_bytes(C_FORMAT), c_row_stride, c_col_stride, \
        FACTORS                                                                                  \
  }

/// The scale of a row or of the tensor, which multiplies the finished sum.
FUNCTION float outer_scale(Operand x, int line) {
  const int is_scaled = x.scaling == SCALE_ROW || x.scaling == SCALE_TENSOR;
  return is_scaled ? ((__global const float*)x.scales)[x.scaling == SCALE_ROW ? line : 0] : 1;
}

FUNCTION void store_sum(Output c, Operand a, Operand b, int row, int col, Sum sum) {
  if (row >= a.lines || col >= b.lines) {
    return;
  }
  const i64 cell = row * c.row_stride + col * c.col_stride;
  const u32 old = c.beta != 0 ? load_code(C_FORMAT, c.data, cell, 0) : 0;
#if IS_INTEGER
  store_code(I32, c.data, cell, c.alpha * sum + c.beta * old);
#else
  const float product = c.alpha * (sum * outer_scale(a, row) * outer_scale(b, col));
  const float result = fma(c.beta, decode_real(C_FORMAT, old), product);
  store_code(C_FORMAT, c.data, cell, encode_real(C_FORMAT, result));
#endif
}

#endif
