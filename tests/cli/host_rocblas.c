// A stand-in for rocBLAS that computes f32 products on the host, whose memory is the emulator's.
// Matrices are column-major, as in BLAS.
#include <stdint.h>
#include <stdio.h>

enum { no_transpose = 111, f32_r = 151, not_implemented = 2, invalid_size = 4 };

static int the_handle;

int rocblas_create_handle(void** handle) {
  *handle = &the_handle;
  return 0;
}

int rocblas_destroy_handle(void* handle) {
  return handle != &the_handle;
}

int rocblas_set_stream(void* handle, void* stream) {
  return handle != &the_handle || stream == NULL;
}

int rocblas_set_atomics_mode(void* handle, int mode) {
  return handle != &the_handle || mode != 0;
}

int rocblas_get_version_string(char* text, size_t size) {
  return snprintf(text, size, "stand-in") < 0;
}

const char* rocblas_status_to_string(int status) {
  return status == not_implemented ? "rocblas_status_not_implemented" : "another status";
}

static float element(const float* x, int op, int64_t ld, int row, int column) {
  return op == no_transpose ? x[row + column * ld] : x[column + row * ld];
}

int rocblas_gemm_strided_batched_ex(void* handle, int op_a, int op_b, int m, int n, int k,
                                    const float* alpha, const float* a, int a_type, int lda,
                                    int64_t stride_a, const float* b, int b_type, int ldb,
                                    int64_t stride_b, const float* beta, const float* c, int c_type,
                                    int ldc, int64_t stride_c, float* d, int d_type, int ldd,
                                    int64_t stride_d, int batches, int compute_type, int algorithm,
                                    int solution, uint32_t flags) {
  if (handle != &the_handle || a_type != f32_r || b_type != f32_r || c_type != f32_r ||
      d_type != f32_r || compute_type != f32_r || algorithm != 0 || solution != 0 || flags != 0) {
    return not_implemented;
  }
  if (lda < (op_a == no_transpose ? m : k) || ldb < (op_b == no_transpose ? k : n) || ldc < m) {
    return invalid_size;
  }
  for (int batch = 0; batch < batches; ++batch) {
    for (int64_t j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) {
        float sum = 0;
        for (int p = 0; p < k; ++p) {
          sum += element(a + batch * stride_a, op_a, lda, i, p) *
                 element(b + batch * stride_b, op_b, ldb, p, (int)j);
        }
        const float old = *beta == 0 ? 0 : *beta * c[batch * stride_c + i + j * ldc];
        d[batch * stride_d + i + j * ldd] = *alpha * sum + old;
      }
    }
  }
  return 0;
}
