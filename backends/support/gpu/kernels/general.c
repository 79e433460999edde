// The kernel of last resort, for CUDA, HIP and OpenCL C: every type, stride, scale and size, in
// IEEE arithmetic. A block computes tiles of 64 x 64, and each of its threads 4 x 4 of their
// elements.
#include "operand.h"

#define TILE 64
#define DEPTH 16
#define THREADS 256
#define SIDE 16
#define SHARE (TILE / SIDE)

#define IS_DOUBLE (C_FORMAT == F64 || C_FORMAT == C64)
#define IS_COMPLEX (C_FORMAT == C32 || C_FORMAT == C64)

#if IS_DOUBLE
typedef double Part;
#elif C_FORMAT == I32
typedef u32 Part;
#else
typedef float Part;
#endif

typedef struct {
  Part part[1 + IS_COMPLEX];
} Number;

FUNCTION Number zero(void) {
  const Number number = {{0}};
  return number;
}

FUNCTION Number multiply_add(Number x, Number y, Number sum) {
  sum.part[0] += x.part[0] * y.part[0];
#if IS_COMPLEX
  sum.part[0] -= x.part[1] * y.part[1];
  sum.part[1] += x.part[0] * y.part[1];
  sum.part[1] += x.part[1] * y.part[0];
#endif
  return sum;
}

/// Alpha and beta arrive as the bits of doubles, which not every device can compute with.
FUNCTION Part from_double_bits(u64 bits) {
#if IS_DOUBLE
  return AS_DOUBLE(bits);
#else
  const int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
  // The top 32 bits of the significand; the last also stands for those below it.
  const u32 top = (u32)(bits >> 21) | 1u << 31 | ((bits & 0x1fffff) != 0);
#if C_FORMAT == I32
  const Part magnitude = exponent < 0 ? 0 : top >> (31 - exponent);
#else
  const Part magnitude = exponent < -126 ? 0 : (float)top * 0x1p-31f * power_of_two(exponent);
#endif
  return bits >> 63 != 0 ? 0 - magnitude : magnitude;
#endif
}

FUNCTION Number scalar(u64 real_bits, u64 imaginary_bits) {
  Number number;
  number.part[IS_COMPLEX] = from_double_bits(imaginary_bits);
  number.part[0] = from_double_bits(real_bits);
  return number;
}

FUNCTION Number load(int format, GLOBAL const void* data, i64 cell, int position) {
#if IS_DOUBLE || IS_COMPLEX
  return ((GLOBAL const Number*)data)[cell];
#elif C_FORMAT == I32
  const Number number = {{decode_integer(format, load_code(format, data, cell, 0))}};
  return number;
#else
  const Number number = {{decode_real(format, load_code(format, data, cell, position))}};
  return number;
#endif
}

FUNCTION void store(GLOBAL void* data, i64 cell, Number number) {
#if IS_DOUBLE || IS_COMPLEX || C_FORMAT == I32
  ((GLOBAL Number*)data)[cell] = number;
#else
  store_code(C_FORMAT, data, cell, encode_real(C_FORMAT, number.part[0]));
#endif
}

/// Block scales are exact, and so are applied here. The others multiply the finished sum.
FUNCTION Number element(Operand x, i64 batch, i64 line, i64 at, i64 k) {
  Number number = load(x.format, x.data, cell_of(x, batch, line, at), position_of(x, line, at));
  if (x.scaling == SCALE_BLOCK) {
    number.part[0] *= scale_of(x, batch, line, at, k);
  }
  if (IS_COMPLEX && x.conjugate) {
    number.part[IS_COMPLEX] = -number.part[IS_COMPLEX];
  }
  return number;
}

/// Copies TILE lines of DEPTH elements, with neighbouring threads on the axis of the shorter
/// stride.
FUNCTION void stage(SHARED_POINTER Number (*tile)[TILE + 1], Operand x, i64 batch, i64 first_line,
                    i64 first_at, i64 k) {
  const int along_k = x.step <= x.line_stride;
  for (int i = THREAD_INDEX; i < TILE * DEPTH; i += THREADS) {
    const int line = along_k ? i / DEPTH : i % TILE;
    const int at = along_k ? i % DEPTH : i / TILE;
    Number number = zero();
    if (first_line + line < x.lines && first_at + at < k) {
      number = element(x, batch, first_line + line, first_at + at, k);
    }
    tile[at][line] = number;
  }
}

FUNCTION Number with_outer_scale(Number sum, Operand x, i64 batch, i64 line) {
  if (x.scaling == SCALE_ROW || x.scaling == SCALE_TENSOR) {
    sum.part[0] *= scale_of(x, batch, line, 0, 0);
  }
  return sum;
}

/// The grid is one row of `blocks`, which share out the tiles of all batches.
KERNEL(THREADS)
general(GLOBAL const void* a_data, GLOBAL const void* b_data, GLOBAL void* c,
        GLOBAL const void* a_scales, GLOBAL const void* b_scales, i64 batches, i64 m, i64 n, i64 k,
        i64 a_row_stride, i64 a_col_stride, i64 a_batch_stride, i64 b_row_stride, i64 b_col_stride,
        i64 b_batch_stride, i64 c_row_stride, i64 c_col_stride, i64 c_batch_stride, u64 alpha_re,
        u64 alpha_im, u64 beta_re, u64 beta_im, int a_conjugate, int b_conjugate, int blocks) {
  SHARED Number a_tile[DEPTH][TILE + 1];
  SHARED Number b_tile[DEPTH][TILE + 1];
  Operand a = OPERAND_A;
  Operand b = OPERAND_B;
  a.conjugate = a_conjugate;
  b.conjugate = b_conjugate;
  const int thread_row = THREAD_INDEX / SIDE;
  const int thread_col = THREAD_INDEX % SIDE;
  const u64 tiles_m = (u64)(m + TILE - 1) / TILE;
  const u64 tiles_n = (u64)(n + TILE - 1) / TILE;

  for (u64 tile = BLOCK_INDEX; tile < batches * tiles_m * tiles_n; tile += blocks) {
    const i64 batch = tile / tiles_m / tiles_n;
    const i64 first_row = tile % tiles_m * TILE;
    const i64 first_col = tile / tiles_m % tiles_n * TILE;
    Number sums[SHARE * SHARE];
#pragma unroll
    for (int i = 0; i < SHARE * SHARE; ++i) {
      sums[i] = zero();
    }
    for (i64 first_at = 0; first_at < k; first_at += DEPTH) {
      stage(a_tile, a, batch, first_row, first_at, k);
      stage(b_tile, b, batch, first_col, first_at, k);
      BARRIER();
#pragma unroll 2
      for (int at = 0; at < DEPTH; ++at) {
#pragma unroll
        for (int i = 0; i < SHARE * SHARE; ++i) {
          sums[i] = multiply_add(a_tile[at][thread_row + i / SHARE * SIDE],
                                 b_tile[at][thread_col + i % SHARE * SIDE], sums[i]);
        }
      }
      BARRIER();
    }
#pragma unroll
    for (int i = 0; i < SHARE * SHARE; ++i) {
      const i64 row = first_row + thread_row + i / SHARE * SIDE;
      const i64 col = first_col + thread_col + i % SHARE * SIDE;
      if (row < m && col < n) {
        const i64 cell = batch * c_batch_stride + row * c_row_stride + col * c_col_stride;
        const Number sum =
            with_outer_scale(with_outer_scale(sums[i], a, batch, row), b, batch, col);
        Number result = multiply_add(scalar(alpha_re, alpha_im), sum, zero());
        if ((beta_re | beta_im) << 1 != 0) {
          result = multiply_add(scalar(beta_re, beta_im), load(C_FORMAT, c, cell, 0), result);
        }
        store(c, cell, result);
      }
    }
  }
}
