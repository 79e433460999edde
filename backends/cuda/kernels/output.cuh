// From a warp's sums to C.
#pragma once

#include "hopper.cuh"
#include "tiling.cuh"

/// Element 4i + 2h + c of subtile s belongs to the thread's column 2s + h, in row 8i + 2t + c.
typedef float Sums[subtiles][BM / 2];

/// Leaves a warp's share of a split sum in `partials`. The last warp to do so gets true, and the
/// total, added in the order of the splits so that every run gives the same bits.
FUNCTION bool combine_splits(Sums& sums, const Work& work, int splits, float4* partials,
                             int* counters) {
  constexpr int vectors = subtiles * BM / 8;
  const int lane = THREAD_INDEX % 32;
  const i64 share = (i64)work.tile * consumer_warps + THREAD_INDEX / 32;
  float4* first = partials + share * splits * vectors * 32 + lane;
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    float* four = &sums[v / (BM / 8)][v % (BM / 8) * 4];
    first[(work.split * vectors + v) * 32] = {four[0], four[1], four[2], four[3]};
    four[0] = four[1] = four[2] = four[3] = 0;
  }
  wait_for_previous_launch();  // It zeroes the counters.
  __syncwarp();
  int arrived = 0;
  if (lane == 0) {
    asm volatile("atom.acq_rel.gpu.global.add.s32 %0, [%1], 1;"
                 : "=r"(arrived)
                 : "l"(counters + share)
                 : "memory");
  }
  __syncwarp();
  if (__shfl_sync(~0u, arrived, 0) != splits - 1) {
    return false;
  }
#pragma unroll(vectors <= 4 ? 4 : 1)
  for (int split = 0; split < splits; ++split) {
#pragma unroll
    for (int v = 0; v < vectors; ++v) {
      const float4 part = __ldcg(first + (split * vectors + v) * 32);
      float* four = &sums[v / (BM / 8)][v % (BM / 8) * 4];
      four[0] += part.x;
      four[1] += part.y;
      four[2] += part.z;
      four[3] += part.w;
    }
  }
  return true;
}

constexpr int vector_words = C_FORMAT == F32 ? thread_columns : subtiles;
struct alignas(4 * vector_words) Vector {
  u32 word[vector_words];
};

/// C as a strided matrix. With VECTOR_C, a thread's columns are adjacent, aligned, and all inside
/// or all outside.
struct MatrixOutput {
  void* data;
  i64 row_stride, col_stride, batch_stride;
  int m, n;
  float alpha, beta;

  __device__ void store_vector(i64 cell, const float (&values)[thread_columns]) const {
    Vector words;
#pragma unroll
    for (int i = 0; i < vector_words; ++i) {
      const float* two = values + 2 * i % thread_columns;
      words.word[i] = C_FORMAT == F32   ? FLOAT_BITS(values[i])
                      : C_FORMAT == F16 ? to_f16_pair(two[0], two[1])
                                        : to_bf16_pair(two[0], two[1]);
    }
    *(Vector*)((u8*)data + cell * (format_bits(C_FORMAT) / 8)) = words;
  }

  /// Writes the sums of `thread_columns` columns from `column` on.
  __device__ void store(int batch, int row, int column, float (&values)[thread_columns]) const {
    const i64 step = VECTOR_C ? 1 : col_stride;
    const i64 cell = batch * batch_stride + row * row_stride + column * step;
#pragma unroll
    for (int j = 0; j < thread_columns; ++j) {
      const bool inside = row < m && column + j < n;
      values[j] *= alpha;
      if (READS_C && inside) {
        values[j] += beta * decode_real(C_FORMAT, load_code(C_FORMAT, data, cell + j * step, 0));
      }
      if (!VECTOR_C && inside) {
        store_code(C_FORMAT, data, cell + j * step, encode_real(C_FORMAT, values[j]));
      }
    }
    if (VECTOR_C && row < m && column < n) {
      store_vector(cell, values);
    }
  }
};

template <class Output>
FUNCTION void store_tile(const Sums& sums, const Work& work, const Output& output) {
  const int quad = THREAD_INDEX % 32 / 4;
  const int flip = column_flip(quad);
#pragma unroll
  for (int i = 0; i < BM / 4; ++i) {
    float values[thread_columns];
    const auto sum = [&](int s, int half) {
      const int at = i / 2 * 4 + i % 2;
      return (flip & 1) != half ? sums[s][at + 2] : sums[s][at];
    };
#pragma unroll
    for (int j = 0; j < thread_columns; ++j) {
      values[j] = (flip & 2) != 0 ? sum(subtiles - 1 - j / 2, j % 2) : sum(j / 2, j % 2);
    }
    const int row = work.row + i / 2 * 8 + THREAD_INDEX % 4 * 2 + i % 2;
    output.store(work.batch, row, work.column + first_column(quad), values);
  }
}
