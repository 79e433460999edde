/* C = alpha * A * B + beta * C in f32, with A as MxK and B as KxN. One call makes a BM x BN tile.
 */
#include <stdint.h>

#ifndef BM
#define BM 4
#define BN 64
#endif

void gemm(const float* a, const float* b, float* c, int64_t m, int64_t n, int64_t k, float alpha,
          float beta, int32_t tile_row, int32_t tile_col, int32_t batch) {
  const int64_t first_row = (int64_t)tile_row * BM;
  const int64_t first_col = (int64_t)tile_col * BN;
  const int64_t rows = m - first_row < BM ? m - first_row : BM;
  const int64_t cols = n - first_col < BN ? n - first_col : BN;
  a += (batch * m + first_row) * k;
  b += batch * k * n + first_col;
  c += (batch * m + first_row) * n + first_col;

  float sums[BM][BN] = {{0}};
  for (int64_t p = 0; p < k; ++p) {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) {
        sums[i][j] += a[i * k + p] * b[p * n + j];
      }
    }
  }
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) {
      /* With beta = 0, C may hold anything, NaN included. */
      c[i * n + j] = alpha * sums[i][j] + (beta == 0 ? 0 : beta * c[i * n + j]);
    }
  }
}
