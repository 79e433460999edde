// From sums to C, directly or by way of split-K's partial sums. A thread has COLUMNS adjacent ones.
#pragma once

#include "elements.h"
#include "hopper.cuh"

/// A thread's columns of a matrix, from some row down. In a `vector`, they are adjacent in memory,
/// aligned, and all inside or all outside.
template <int format, bool vector, bool reads>
struct Strip {
  u8* first;
  i64 row_bytes, col_stride;
  int rows, columns;  ///< how many are inside the matrix
  float alpha, beta;

  __device__ void store(int down, float (&values)[COLUMNS]) const {
    u8* row = first + down * row_bytes;
    const i64 step = vector ? 1 : col_stride;
#pragma unroll
    for (int j = 0; j < COLUMNS; ++j) {
      const bool inside = down < rows && j < columns;
      values[j] *= alpha;
      if (reads && inside) {
        values[j] += beta * decode_real(format, load_code(format, row, j * step, 0));
      }
      if (!vector && inside) {
        store_code(format, row, j * step, encode_real(format, values[j]));
      }
    }
    if constexpr (vector) {
      constexpr int count = format == F32 ? COLUMNS : COLUMNS / 2;
      u32 words[count];
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const float* two = values + 2 * i % COLUMNS;
        words[i] = format == F32   ? FLOAT_BITS(values[i])
                   : format == F16 ? to_f16_pair(two[0], two[1])
                                   : to_bf16_pair(two[0], two[1]);
      }
      store_words_if(down < (columns > 0 ? rows : 0), row, words);
    }
  }
};

/// C as a strided matrix.
struct MatrixOutput {
  void* data;
  i64 row_stride, col_stride, batch_stride;
  int m, n;
  float alpha, beta;

  __device__ Strip<C_FORMAT, VECTOR_C, READS_C> at(int batch, int row, int column) const {
    const int bytes = format_bits(C_FORMAT) / 8;
    const i64 cell = batch * batch_stride + row * row_stride + column * col_stride;
    return {
        (u8*)data + cell * bytes, row_stride * bytes, col_stride, m - row, n - column, alpha, beta};
  }
};

/// An f32 matrix for each split of each batch, with rows of whole vectors.
struct Partials {
  struct alignas(4 * COLUMNS) Vector {
    float value[COLUMNS];
  };

  Vector* data;
  int m, n, splits;

  __device__ u32 row_vectors() const { return (n + COLUMNS - 1u) / COLUMNS; }

  /// `matrix` is batch * splits + split.
  __device__ Strip<F32, true, false> at(int matrix, int row, int column) const {
    Vector* first = data + (matrix * m + row) * row_vectors() + (u32)column / COLUMNS;
    return {(u8*)first, (u32)sizeof(Vector) * row_vectors(), 1, m - row, n - column, 1, 0};
  }
};

constexpr int reduce_threads = 256;

/// Adds the splits in their order, so that every run gives the same bits. A thread takes one
/// vector, and the grid's y is the batch.
template <class Output>
FUNCTION void add_splits(const Partials& partials, const Output& output) {
  const u32 index = BLOCK_INDEX * reduce_threads + THREAD_INDEX;
  const u32 vectors = partials.m * partials.row_vectors();
  const u32 row = index / partials.row_vectors();
  const Partials::Vector* first = partials.data + blockIdx.y * partials.splits * vectors + index;
  wait_for_previous_launch();
  if (index >= vectors) {
    return;
  }
  float sums[COLUMNS] = {};
  constexpr int at_once = 8;
#pragma unroll 1
  for (int split = 0; split < partials.splits; split += at_once) {
    Partials::Vector parts[at_once] = {};
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      if (split + i < partials.splits) {
        parts[i] = first[(split + i) * vectors];
      }
    }
#pragma unroll
    for (int i = 0; i < at_once * COLUMNS; ++i) {
      sums[i % COLUMNS] += parts[i / COLUMNS].value[i % COLUMNS];
    }
  }
  output.at(blockIdx.y, row, (index - row * partials.row_vectors()) * COLUMNS).store(0, sums);
}
