// Where the elements and scales of A and B are, for any strides and packing.
#ifndef GEMMBENCH_OPERAND_H
#define GEMMBENCH_OPERAND_H

#include "elements.h"

/// A or B as lines along K. Strides count cells.
typedef struct {
  GLOBAL const void* data;
  GLOBAL const void* scales;
  i64 lines, line_stride, step, batch_stride;
  int format, scaling, scale_format, block, pack_k, conjugate;
} Operand;

// From a kernel's parameters and its recipe's definitions, which have these names.
// clang-format off
#define OPERAND_A {a_data, a_scales, m, a_row_stride, a_col_stride, a_batch_stride, \
                   A_FORMAT, A_SCALING, A_SCALE_FORMAT, A_BLOCK, A_PACK_K, 0}
#define OPERAND_B {b_data, b_scales, n, b_col_stride, b_row_stride, b_batch_stride, \
                   B_FORMAT, B_SCALING, B_SCALE_FORMAT, B_BLOCK, B_PACK_K, 0}
// clang-format on

FUNCTION i64 cell_of(Operand x, i64 batch, i64 line, i64 at) {
  const u64 along = x.pack_k ? codes_per_cell(x.format) : 1;
  const u64 across = x.pack_k ? 1 : codes_per_cell(x.format);
  return batch * x.batch_stride + (i64)(line / across) * x.line_stride + (i64)(at / along) * x.step;
}

FUNCTION int position_of(Operand x, i64 line, i64 at) {
  return (int)(x.pack_k ? at : line) & (codes_per_cell(x.format) - 1);
}

FUNCTION float scale_of(Operand x, i64 batch, i64 line, i64 at, i64 k) {
  i64 index = x.scaling == SCALE_TENSOR ? 0 : (x.batch_stride == 0 ? 0 : batch) * x.lines + line;
  if (x.scaling == SCALE_BLOCK) {
    index = index * (i64)((u64)(k + x.block - 1) / x.block) + (i64)((u64)at / x.block);
  }
  return decode_real(x.scale_format, load_code(x.scale_format, x.scales, index, 0));
}

#endif
