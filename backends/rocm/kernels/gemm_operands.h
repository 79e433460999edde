#pragma once

#include "strided_loader.h"

/// A or B for all batches, as lines along K. Strides count cells.
struct Input {
  const u8* data;
  const u8* scales;
  u64 batch_stride;
  u32 lines;
  u32 line_stride;
  u32 step;
  u32 scaling;

  /// Batches that share their data share their scales too.
  INLINE u64 first_scaled_line(u32 batch) const {
    return batch_stride == 0 ? 0 : u64(batch) * lines;
  }

  template <Storage storage>
  INLINE Lines batch_lines(u32 batch, u32 k) const {
    constexpr u32 block = most(storage.scale_block, 1);
    const u8* block_scales = scales + first_scaled_line(batch) * ((k + block - 1) / block);
    return {data + batch * batch_stride * cell_bytes_of(storage.format),
            scaling == SCALE_BLOCK ? block_scales : nullptr, lines, line_stride, step};
  }

  INLINE float with_outer_scale(float sum, u32 batch, u32 line) const {
    if (scaling < SCALE_ROW) {
      return sum;
    }
    const u64 index = scaling == SCALE_TENSOR ? 0 : first_scaled_line(batch) + line;
    return sum * reinterpret_cast<const float*>(scales)[index];
  }
};

/// Sets one element of C to alpha * sum + beta * C, without reading it if beta is 0.
template <int format, class Sum>
INLINE void store_result(void* c, u64 cell, Sum sum, Sum alpha, Sum beta) {
  if constexpr (format == F64) {
    double* element = static_cast<double*>(c) + cell;
    *element = beta != 0 ? alpha * sum + beta * *element : alpha * sum;
  } else if constexpr (format == I32) {
    u32* element = static_cast<u32*>(c) + cell;
    *element = u32(alpha) * sum + (beta != 0 ? u32(beta) * *element : 0);
  } else {
    sum *= alpha;
    if (beta != 0) {
      sum += beta * decode_real(format, load_code(format, c, cell, 0));
    }
    store_code(format, c, cell, encode_real(format, sum));
  }
}

/// The operands of a GEMM kernel. C is row-major.
struct Gemm {
  Input a;
  Input b;
  void* c;
  u64 c_batch_stride;
  u64 c_row_stride;
  double alpha;
  double beta;

  template <int c_format, class Sum>
  INLINE void store(u32 batch, u32 row, u32 column, Sum sum) const {
    if constexpr (c_format != F64 && c_format != I32) {
      sum = b.with_outer_scale(a.with_outer_scale(sum, batch, row), batch, column);
    }
    store_result<c_format>(c, batch * c_batch_stride + row * c_row_stride + column, sum, Sum(alpha),
                           Sum(beta));
  }
};

// A recipe passes scalars, not structs, so each entry point takes these and makes a Gemm of them.
#define GEMM_PARAMETERS                                                                           \
  const u8 *a, const u8 *b, void *c, const u8 *a_scales, const u8 *b_scales, u64 a_batch_stride,  \
      u64 b_batch_stride, u64 c_batch_stride, u64 c_row_stride, double alpha, double beta, u32 m, \
      u32 n, u32 k, u32 a_row_stride, u32 a_col_stride, u32 b_row_stride, u32 b_col_stride,       \
      u32 a_scaling, u32 b_scaling

#define GEMM_OF_PARAMETERS                                                          \
  Gemm {                                                                            \
    {a, a_scales, a_batch_stride, m, a_row_stride, a_col_stride, a_scaling},        \
        {b, b_scales, b_batch_stride, n, b_col_stride, b_row_stride, b_scaling}, c, \
        c_batch_stride, c_row_stride, alpha, beta                                   \
  }
