// Where a GEMM kernel's sums go: to C, or with SPLITS_K to partial sums that `reduce` adds into it.
#pragma once

#include "output.cuh"

#if SPLITS_K
#define RESULT {(Partials::Vector*)result, m, n, splits}
typedef Partials Result;

KERNEL(reduce_threads)
reduce(Partials::Vector* partials, void* c, int m, int n, int splits, i64 c_row_stride,
       i64 c_col_stride, i64 c_batch_stride, float alpha, float beta) {
  add_splits({partials, m, n, splits},
             MatrixOutput{c, c_row_stride, c_col_stride, c_batch_stride, m, n, alpha, beta});
}
#else
/// From a kernel's parameters, which have these names.
#define RESULT {result, c_row_stride, c_col_stride, c_batch_stride, m, n, alpha, beta}
typedef MatrixOutput Result;
#endif
