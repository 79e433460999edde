// From a warp's sums to the result, directly or by way of split-K's partial sums.
//
// Partial sums have the result's own layout. Those of backward weights are instead the product's
// rows, padding channels and all, and `reduce` always follows to put them in the filter's order.
#pragma once

#include "igemm_geometry.cuh"
#include "sum_codes.cuh"
#include "warp_mma.cuh"

constexpr int warp_rows = BM / WARPS_M;
constexpr int warp_columns = BN / WARPS_N;
typedef Sum Sums[warp_rows / 16][warp_columns / 8][4];

constexpr u32 result_columns =
    weights ? taps * in_chunks * 8 : (backward ? IN_CHANNELS : OUT_CHANNELS);
constexpr u32 result_elements =
    GROUPS * result_columns *
    (weights ? OUT_CHANNELS : IMAGES * (backward ? in_pixels : out_pixels));
constexpr bool columns_adjacent = weights || (backward ? IN_NHWC : OUT_NHWC);
constexpr i64 column_stride = columns_adjacent ? 1 : (backward ? in_pixels : out_pixels);
constexpr bool stores_words = SPLITS_K || C_FORMAT == F32 || C_FORMAT == I32;
constexpr int element_bytes = stores_words ? 4 : 2;

/// The part of the result that belongs to a warp.
struct Patch {
  const Product& product;
  u8* data;
  u32 group, first_row, first_column;

  __device__ bool has_row(u32 down) const {
    return first_row + down < (weights ? OUT_CHANNELS : product.m);
  }
  __device__ bool has_column(u32 across) const {
    return result_columns % BN == 0 || first_column + across < result_columns;
  }
  __device__ u8* row(u32 down) const {
    const u32 index = first_row + down;
    const u32 cell = weights ? (group * OUT_CHANNELS + index) * result_columns + first_column
                             : product.c_row(index) + product.c_column(first_column);
    return data + (i64)cell * element_bytes;
  }

  /// Stores two neighbouring columns of a row.
  __device__ void store(u8* row, bool wanted, u32 across, u32 low, u32 high) const {
    constexpr i64 step = column_stride * element_bytes;
    u8* to = row + across * step;
    if (columns_adjacent && result_columns % 2 == 0) {
      if (stores_words) {
        store_words_if(wanted && has_column(across), to, {low, high});
      } else {
        store_words_if(wanted && has_column(across), to, {low});
      }
      return;
    }
    if (wanted && has_column(across)) {
      store_code(stores_words ? F32 : F16, to, 0, low);
    }
    if (wanted && has_column(across + 1)) {
      store_code(stores_words ? F32 : F16, to + step, 0, stores_words ? high : low >> 16);
    }
  }
};

FUNCTION void store_directly(const Sums& sums, const Patch& patch) {
#pragma unroll
  for (int i = 0; i < warp_rows / 8; ++i) {
    const u32 down = 8 * i + threadIdx.x % 32 / 4;
    u8* row = patch.row(down);
#pragma unroll
    for (int j = 0; j < warp_columns / 8; ++j) {
      const Sum* two = sums[i / 2][j] + i % 2 * 2;
      patch.store(row, patch.has_row(down), 8 * j + threadIdx.x % 4 * 2,
                  stores_words ? bits_of(two[0]) : code_pair(two[0], two[1]), bits_of(two[1]));
    }
  }
}

/// In NCHW, eight rows of 16 bits fill only half a sector. So the warp turns its sums in shared
/// memory, after which each lane has a row.
FUNCTION void store_turned(const Sums& sums, const Patch& patch, u32* shared) {
  constexpr int pitch = warp_rows + 8;
  const u32 lane = threadIdx.x % 32;
  u32* pairs = shared + threadIdx.x / 32 * pitch * (warp_columns / 2);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < warp_rows / 8; ++i) {
#pragma unroll
    for (int j = 0; j < warp_columns / 8; ++j) {
      const Sum* two = sums[i / 2][j] + i % 2 * 2;
      pairs[(4 * j + lane % 4) * pitch + 8 * i + lane / 4] = code_pair(two[0], two[1]);
    }
  }
  __syncwarp();
#pragma unroll
  for (int i = 0; i < warp_rows; i += 32) {
    if (patch.has_row(i + lane)) {
      u8* row = patch.row(i + lane);
#pragma unroll
      for (int j = 0; j < warp_columns / 2; ++j) {
        patch.store(row, true, 2 * j, pairs[j * pitch + i + lane], 0);
      }
    }
  }
}

FUNCTION void store_sums(const Sums& sums, const Patch& patch, u32* shared) {
  static_assert(weights || warp_rows % 32 == 0, "each lane stores whole rows");
  if constexpr (stores_words || columns_adjacent) {
    store_directly(sums, patch);
  } else {
    store_turned(sums, patch, shared);
  }
}

/// Adds one element's splits in their order, so that every run gives the same bits.
FUNCTION void add_splits(const Sum* partials, void* c, u32 index, int splits) {
  constexpr u32 padded_channels = 8 * in_chunks;
  const u32 channel = index % padded_channels;
  if (index >= result_elements || (weights && channel >= IN_CHANNELS)) {
    return;
  }
  Sum sum = 0;
#pragma unroll 8
  for (int split = 0; split < splits; ++split) {
    sum += partials[(i64)split * result_elements + index];
  }
  constexpr Source filter = filter_source();
  const u32 in_filter = index / result_columns * filter.outer_stride +
                        index / padded_channels % taps * filter.pixel_stride +
                        channel * filter.channel_stride;
  store_sum(c, weights ? in_filter : index, sum);
}
