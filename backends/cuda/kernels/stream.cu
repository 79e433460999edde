// GEMM for a few rows of A and MX weights, at the speed at which B can be read. See stream.toml.
//
// A block keeps its split of A in shared memory, as bf16. Each warp then works alone on tiles of 16
// columns: it copies them through a ring of its own, decodes them in registers, and multiplies.
// Where there are few tiles, several warps share each, in `parts` along K.
// A sum does not care about its order, so a lane takes a whole MX block of each of two columns.
#include "decode.cuh"
#include "matrix_result.cuh"

constexpr int tile_columns = 16;
constexpr int line_bytes = 128;
/// A step is a cache line of each column; a group is the four MX blocks of a quad.
constexpr int step_groups = B_FORMAT == E2M1 ? 2 : 1;
constexpr int step_blocks = 4 * step_groups;
constexpr int step_elements = 32 * step_blocks;
constexpr int scale_line_bytes = ALIGNED_SCALES ? 8 : 16;
constexpr int stage_bytes = tile_columns * (line_bytes + scale_line_bytes);
constexpr int ring_bytes = STAGES * stage_bytes;
constexpr int block_words = 4 * eight_words<B_FORMAT>;

template <int count>
struct alignas(4 * count) Words {
  u32 word[count];
};

/// An operand whose lines run along K and start at multiples of 16 bytes. Its strides are in bytes.
struct Lines {
  const u8 *data, *scales;
  i64 pitch;
  int count;
  u32 k;

  __device__ Lines(const u8* data, const u8* scales, i64 pitch, i64 batch_stride, int count, int k)
      : data(data + blockIdx.z * batch_stride),
        scales(scales + (batch_stride == 0 ? 0 : (i64)blockIdx.z * count * (k / 32))),
        pitch(pitch),
        count(count),
        k(k) {}

  __device__ const u8* scales_of(int line) const { return scales + (i64)line * (k / 32); }
};

/// A range of steps along K.
struct Steps {
  int first, end;

  __device__ Steps part(u32 index, u32 parts) const {
    const u32 count = end - first;
    return {first + (int)(index * count / parts), first + (int)((index + 1) * count / parts)};
  }
};

/// The block's steps of A. In a group of a row, lane t finds the w-th eight elements of block t at
/// 64w + 16t, in the order of `spread_pair`.
struct Slab {
  u32 base;
  Steps steps;

  /// The padding puts neighbouring rows in different banks.
  __device__ u32 pitch() const { return (steps.end - steps.first) * step_elements * 2 + 64; }

  /// `meanwhile` is called once the first loads are on their way.
  template <class Function>
  __device__ void fill(const Lines& a, Function meanwhile) const {
    constexpr int count = eight_words<A_FORMAT>;
    const int eights = (steps.end - steps.first) * step_elements / 8;
#pragma unroll 1
    for (u32 eight = THREAD_INDEX; eight < max(eights, 32 * WARPS); eight += 32 * WARPS) {
      const u32 at = steps.first * step_elements + 8 * eight;
      Words<count> codes[BM] = {};
      u32 scales[BM] = {};
      const int rows = eight < eights && at < a.k ? a.count : 0;
      const u8* from = a.data + at / 8 * sizeof(Words<count>);
      const u8* scale = a.scales + at / 32;
#pragma unroll
      for (int row = 0; row < BM; ++row) {
        if (row < rows) {
          codes[row] = *(const Words<count>*)from;
          scales[row] = A_FORMAT == BF16 ? 0 : *scale;
        }
        from += a.pitch;
        scale += a.k / 32;
      }
      if (eight == THREAD_INDEX) {
        meanwhile();
      }
      const u32 place = base + eight / 16 * 256 + eight % 4 * 64 + eight / 4 % 4 * 16;
#pragma unroll
      for (int row = 0; row < BM; ++row) {
        if (row < a.count && eight < eights) {
          put(place + row * pitch(), codes[row].word, scales[row]);
        }
      }
    }
  }

  template <int count>
  static __device__ void put(u32 place, const u32 (&codes)[count], u32 scale_code) {
    const u32 scale = scale_pair(scale_or_nan<A_FORMAT>(codes, scale_code));
    u32 pairs[4];
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const u32 pair = spread_pair<A_FORMAT>(codes, q);
      pairs[q] = A_FORMAT == BF16 ? pair : scaled<A_FORMAT>(pair, scale);
    }
    store_shared_words(place, pairs);
  }
};

/// What a lane holds of a step of B: [group][column].
struct Blocks {
  u32 words[step_groups][2][block_words];
  u32 scales[step_groups][2];
  u32 largest_scale = 0;
};

/// Keeps the reads of two neighbouring quads in different banks.
FUNCTION u32 chunk_offset(int line, int chunk) {
  return line * line_bytes + (chunk ^ line / 2 % 2 * (B_FORMAT == E2M1 ? 4 : 1)) * 16;
}

FUNCTION u32 scales_offset(int line) {
  return tile_columns * line_bytes + line * scale_line_bytes;
}

/// A lane's share in copying the steps of one tile. Columns past the edge repeat the last.
struct Source {
  const u8* codes[tile_columns / 4];
  const u8* scales;
  int codes_left, scales_left;  ///< bytes, to the end of the line

  __device__ Source(const Lines& b, int tile, int step) {
    const int lane = THREAD_INDEX % 32;
    const int first = tile * tile_columns;
    const int at = step * line_bytes + lane % 8 * 16;
#pragma unroll
    for (int i = 0; i < tile_columns / 4; ++i) {
      codes[i] = b.data + min(first + 4 * i + lane / 8, b.count - 1) * b.pitch + at;
    }
    codes_left = first < b.count ? b.k / 8 * block_words - at : 0;
    // Scales come as the aligned words around them, without the next line's, which may be NaN.
    const u8* line = b.scales_of(min(first + lane / 2, b.count - 1));
    const int scale_at = step * step_blocks + lane % 2 * 4 - (ALIGNED_SCALES ? 0 : (u64)line % 4);
    scales = line + scale_at;
    scales_left = first < b.count ? b.k / 32 - scale_at : 0;
  }

  __device__ void copy_step(u32 stage) {
    const int lane = THREAD_INDEX % 32;
#pragma unroll
    for (int i = 0; i < tile_columns / 4; ++i) {
      copy_async<16>(stage + chunk_offset(lane / 8, lane % 8) + 4 * i * line_bytes, codes[i],
                     codes_left > 0 ? 16 : 0);
      codes[i] += line_bytes;
    }
#pragma unroll
    for (int i = 0; i < scale_line_bytes; i += 8) {
      const int present =
          ALIGNED_SCALES ? (scales_left > 0 ? 4 : 0) : max(0, min(4, scales_left - i));
      copy_async<4>(stage + scales_offset(lane / 2) + lane % 2 * 4 + i, scales + i, present);
    }
    codes_left -= line_bytes;
    scales += step_blocks;
    scales_left -= step_blocks;
  }
};

/// A warp's view of B: STAGES steps that are on their way, or waiting to be taken.
struct Ring {
  const Lines& b;
  Steps steps;
  u32 base;
  int tile_stride;
  int next_tile;
  int next_step = steps.first;
  Source source = {b, next_tile, next_step};
  int stage = 0;

  __device__ void fetch() {
    source.copy_step(base + stage * stage_bytes);
    commit_copies();
    stage = stage + 1 == STAGES ? 0 : stage + 1;
    if (__builtin_expect(++next_step == steps.end, false)) {
      next_step = steps.first;
      next_tile += tile_stride;
      source = {b, next_tile, next_step};
    }
  }

  __device__ Blocks take(int tile) {
    const int lane = THREAD_INDEX % 32;
    const u32 from = base + stage * stage_bytes;
    Blocks blocks;
    wait_for_copies<STAGES - 1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 2 * step_groups; ++i) {
      const int line = lane / 4 * 2 + i % 2;
      const int block = i / 2 * 4 + lane % 4;
      const int skew = ALIGNED_SCALES ? 0 : (u64)b.scales_of(tile * tile_columns + line) % 4;
#pragma unroll
      for (int j = 0; j < block_words / 4; ++j) {
        load_shared_words<4>(blocks.words[i / 2][i % 2] + 4 * j,
                             from + chunk_offset(line, block * block_words / 4 + j));
      }
      const u32 scale = load_shared_byte(from + scales_offset(line) + skew + block);
      blocks.scales[i / 2][i % 2] = scale_or_nan<B_FORMAT>(blocks.words[i / 2][i % 2], scale);
      blocks.largest_scale = max(blocks.largest_scale, blocks.scales[i / 2][i % 2]);
    }
    __syncwarp();
    fetch();
    return blocks;
  }
};

/// Element 2j + i of [r] belongs to the lane's column j, in row 8r + 2t + i.
typedef float Sums[BM / 8][4];

/// `rows` are the lane's places in the slab, for each eight rows of A.
template <bool large_scales>
FUNCTION void multiply_step(Sums& sums, const Blocks& blocks, const u32 (&rows)[BM / 8], int step) {
#pragma unroll
  for (int slice = 0; slice < step_blocks; ++slice) {
    u32 columns[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const u32* eight = blocks.words[slice / 4][i % 2] + slice % 4 * eight_words<B_FORMAT>;
      const u32 scale = blocks.scales[slice / 4][i % 2];
      const u32 pair = spread_pair<B_FORMAT>(eight, i / 2);
      columns[i] = large_scales ? scaled<B_FORMAT>(pair, scale_pair(scale))
                                : scaled_by_small<B_FORMAT>(pair, scale);
    }
#pragma unroll
    for (int r = 0; r < BM / 8; ++r) {
      u32 row[4];
      load_shared_words<4>(row, rows[r] + step * step_elements * 2 + 64 * slice);
      mma(sums[r], columns, row);
      mma(sums[r], columns + 4, row + 2);
    }
  }
}

FUNCTION void multiply_tile(Sums& sums, Ring& ring, const Slab& slab, int tile, int m) {
  const int lane = THREAD_INDEX % 32;
  u32 rows[BM / 8];
#pragma unroll
  for (int r = 0; r < BM / 8; ++r) {
    rows[r] = slab.base + min(8 * r + lane / 4, m - 1) * slab.pitch() + lane % 4 * 16;
  }
#pragma unroll 1
  for (int step = ring.steps.first - slab.steps.first; step < ring.steps.end - slab.steps.first;
       ++step) {
    const Blocks blocks = ring.take(tile);
    if (__any_sync(~0u, blocks.largest_scale > small_scale<B_FORMAT>)) {
      multiply_step<true>(sums, blocks, rows, step);
    } else {
      multiply_step<false>(sums, blocks, rows, step);
    }
  }
}

/// Gives the first warp of a tile the sums of all its parts, by way of the others' rings.
FUNCTION void add_parts(Sums& sums, const Ring& ring, int part, int parts) {
  float4* own = (float4*)__cvta_shared_to_generic(ring.base) + THREAD_INDEX % 32;
  wait_for_copies<0>();
  __syncwarp();
#pragma unroll
  for (int r = 0; r < BM / 8; ++r) {
    own[32 * r] = {sums[r][0], sums[r][1], sums[r][2], sums[r][3]};
  }
  __syncthreads();
#pragma unroll 1
  for (int other = 1; part == 0 && other < parts; ++other) {
#pragma unroll
    for (int r = 0; r < BM / 8; ++r) {
      const float4 more = own[other * ring_bytes / sizeof(float4) + 32 * r];
      sums[r][0] += more.x;
      sums[r][1] += more.y;
      sums[r][2] += more.z;
      sums[r][3] += more.w;
    }
  }
}

FUNCTION void store_tile(const Sums& sums, const Result& output, int matrix, int tile) {
  const int lane = THREAD_INDEX % 32;
  const auto strip = output.at(matrix, lane % 4 * 2, tile * tile_columns + lane / 4 * 2);
#pragma unroll
  for (int i = 0; i < BM / 4; ++i) {
    float values[2] = {sums[i / 2][i % 2], sums[i / 2][2 + i % 2]};
    strip.store(i / 2 * 8 + i % 2, values);
  }
}

/// The grid is blocks that share out the tiles, by splits, by batches. No part may be empty, and
/// with several parts, a block needs the warps to take all its tiles at once.
KERNEL(32 * WARPS)
stream(const u8* a_data, const u8* b_data, const u8* a_scales, const u8* b_scales, void* result,
       int m, int n, int k, int splits, u32 parts, i64 a_pitch, i64 a_batch_stride, i64 b_pitch,
       i64 b_batch_stride, i64 c_row_stride, i64 c_col_stride, i64 c_batch_stride, float alpha,
       float beta) {
  extern __shared__ __align__(128) u8 shared[];
  const u32 base = (u32)__cvta_generic_to_shared(shared);
  const u32 warp = THREAD_INDEX / 32;
  const Steps all = {0, (k + step_elements - 1) / step_elements};
  const Slab slab = {base + WARPS * ring_bytes, SPLITS_K ? all.part(blockIdx.y, splits) : all};
  const Lines b(b_data, b_scales, b_pitch, b_batch_stride, n, k);
  const int part = SHARES_TILES ? warp % parts : 0;
  int tile = BLOCK_INDEX + (SHARES_TILES ? warp / parts : warp) * gridDim.x;
  const int tile_stride = WARPS * gridDim.x;
  Ring ring = {b, SHARES_TILES ? slab.steps.part(part, parts) : slab.steps,
               base + warp * ring_bytes, tile_stride, tile};
  slab.fill(Lines(a_data, a_scales, a_pitch, a_batch_stride, m, k), [&] {
#pragma unroll 1
    for (int i = 0; i < STAGES; ++i) {
      ring.fetch();
    }
  });
  __syncthreads();
  if (SPLITS_K) {
    start_next_launch();
  }
#pragma unroll 1
  do {
    const bool inside = tile * tile_columns < n;
    Sums sums = {};
    if (inside) {
      multiply_tile(sums, ring, slab, tile, m);
    }
    if (SHARES_TILES) {
      add_parts(sums, ring, part, inside ? parts : 0);
    }
    if (inside && part == 0) {
      store_tile(sums, RESULT, blockIdx.z * gridDim.y + blockIdx.y, tile);
    }
    tile += tile_stride;
  } while (!SHARES_TILES && tile * tile_columns < n);
}
