// Convolution as implicit GEMM on tensor cores. See igemm.toml.
#include "igemm_arrange.cuh"
#include "igemm_output.cuh"
#include "igemm_tile.cuh"

typedef Tile<true> TileA;
typedef Tile<false> TileB;
constexpr int stage_bytes = TileA::bytes + TileB::bytes;

/// Tensor cores truncate, so the small products of f32's pieces are kept apart from the large one.
struct Accumulators {
  Sums large;
  Sums small;
};

/// Of the nine products of pieces, the three that are below f32's last place are left out.
FUNCTION void multiply_pieces(Sum (&large)[4], Sum (&small)[4], const u32 (&a)[pieces][4],
                              const u32 (&b)[pieces][4], int half) {
#pragma unroll
  for (int i = 0; i < pieces * pieces; ++i) {
    if (i / pieces + i % pieces < pieces) {
      warp_mma(i == 0 ? large : small, a[i / pieces], b[i % pieces] + 2 * half);
    }
  }
}

FUNCTION u32 warp_row() {
  return threadIdx.x / 32 % WARPS_M * warp_rows;
}

FUNCTION u32 warp_column() {
  return threadIdx.x / 32 / WARPS_M * warp_columns;
}

/// `meanwhile` is called once the tensor cores have something to do.
template <class Action>
FUNCTION void multiply_stage(Accumulators& sums, u32 stage, Action meanwhile) {
#pragma unroll
  for (int slice = 0; slice < SLICES; ++slice) {
    u32 a[warp_rows / 16][pieces][4];
    u32 b[warp_columns / 16][pieces][4];
#pragma unroll
    for (int i = 0; i < warp_rows / 16; ++i) {
      TileA::read(a[i], stage, warp_row(), i, slice);
    }
#pragma unroll
    for (int j = 0; j < warp_columns / 16; ++j) {
      TileB::read(b[j], stage + TileA::bytes, warp_column(), j, slice);
    }
#pragma unroll
    for (int at = 0; at < warp_rows / 16 * (warp_columns / 8); ++at) {
      const int i = at % (warp_rows / 16);
      const int j = at / (warp_rows / 16);
      multiply_pieces(sums.large[i][j], sums.small[i][j], a[i], b[j / 2], j % 2);
    }
    if (slice == 0) {
      meanwhile();
    }
  }
}

/// Sums steps `first` to `end`, with the copies running STAGES - 1 steps ahead.
FUNCTION void multiply_steps(Accumulators& sums, const TileA& a, const TileB& b,
                             const Chunks& matrix, u32 ring, int first, int end) {
  const auto copy = [&](u32 stage, int step) {
    a.copy(stage, matrix, step);
    b.copy(stage + TileA::bytes, matrix, step);
  };
#pragma unroll 1
  for (int i = 0; i < STAGES - 1; ++i) {
    if (first + i < end) {
      copy(ring + i * stage_bytes, first + i);
    }
    commit_copies();
  }
  const u32 last_stage = ring + (STAGES - 1) * stage_bytes;
  u32 full = ring;
  u32 empty = last_stage;
  const auto take_step = [&](auto meanwhile) {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    multiply_stage(sums, full, meanwhile);
    commit_copies();
    empty = full;
    full = full == last_stage ? ring : full + stage_bytes;
  };
  // A branch around the copies would keep them from being scheduled among the products.
  int step = first;
#pragma unroll 1
  for (; step + STAGES - 1 < end; ++step) {
    take_step([&] { copy(empty, step + STAGES - 1); });
  }
#pragma unroll 1
  for (; step < end; ++step) {
    take_step([] {});
  }
}

#if ARRANGES
/// The first `a_blocks` copy A, and the others B.
KERNEL(arrange_threads)
arrange(const void* a, const void* b, uint4* new_a, uint4* new_b, u32 a_blocks) {
  start_next_launch();
  if (blockIdx.x < a_blocks) {
    arrange_block<true>(new_a, a, blockIdx.x);
  } else {
    arrange_block<false>(new_b, b, blockIdx.x - a_blocks);
  }
}
#endif

/// The grid is tiles by splits by groups. Tiles that read the same pixels are neighbours.
extern "C" __global__ __launch_bounds__(block_threads, RESIDENT) void multiply(const uint4* a,
                                                                               const uint4* b,
                                                                               u8* result) {
  extern __shared__ __align__(128) u32 shared[];
  constexpr u32 tiles_n = (result_columns + BN - 1) / BN;
  const u32 group = GROUPS > 1 ? blockIdx.z : 0;
  const u32 split = SPLITS_K ? blockIdx.y : 0;
  const u32 splits = SPLITS_K ? gridDim.y : 1;
  const u32 row = blockIdx.x / (tiles_n * phases) * BM;
  const u32 column = blockIdx.x % tiles_n * BN;
  const Chunks matrix(group, blockIdx.x / tiles_n % phases);
  const TileA tile_a(a, matrix, row);
  const TileB tile_b(b, matrix, column);
  const u32 steps = (matrix.product.k + step_length - 1) / step_length;
  const auto start_of = [&](u32 i) { return i * (steps / splits) + min(i, steps % splits); };
  wait_for_previous_launch();
  if (phases > 1 && row >= matrix.product.m) {
    return;
  }

  Accumulators sums = {};
  multiply_steps(sums, tile_a, tile_b, matrix, (u32)__cvta_generic_to_shared(shared),
                 start_of(split), start_of(split + 1));
  if (SPLITS_K) {
    start_next_launch();
  }
#pragma unroll
  for (int at = 0; pieces > 1 && at < warp_rows * warp_columns / 32; ++at) {
    const int i = at / (warp_columns / 2);
    const int j = at / 4 % (warp_columns / 8);
    sums.large[i][j][at % 4] += sums.small[i][j][at % 4];
  }
  u8* own = result + (i64)split * result_elements * sizeof(Sum);
  store_sums(sums.large, {matrix.product, own, group, row + warp_row(), column + warp_column()},
             shared);
}

#if SPLITS_K
KERNEL(256)
reduce(const Sum* partials, void* c, int splits) {
  wait_for_previous_launch();
  add_splits(partials, c, blockIdx.x * 256 + threadIdx.x, splits);
}
#endif
