// From B in a stage to the registers that wgmma takes, half of a slice of 32 along K at a time.
//
// Of each column, lane t of a quad must supply four pairs: elements 8q + 2t and the next, q = 0..3.
// Those are dear to pick out of MX codes. A sum does not care about its order, so either operand
// may be rearranged for the lane to take eight codes as they lie.
#pragma once

#include "decode.cuh"
#include "tiling.cuh"

/// [subtile][register]
typedef u32 Fragments[subtiles][4];

/// Fills one half of a slice with pair(column, q).
template <class Pair>
FUNCTION void fill(Fragments& fragments, int half, Pair pair) {
#pragma unroll
  for (int i = 0; i < 2 * COLUMNS; ++i) {
    const int column = i / 2;
    fragments[column / 2][i % 2 * 2 + column % 2] = pair(column, 2 * half + i % 2);
  }
}

FUNCTION int own_line(int column) {
  return tile_column(THREAD_INDEX % 32 / 4, column);
}

FUNCTION u32 load_scale(u32 stage, int step, int column, int block) {
  const u32 first = own_line(column) * scale_line_bytes + (u32)step * (BK / 32) % scale_line_bytes;
  return load_shared_byte(stage + scales_offset + first + block);
}

/// The lanes of a quad each prepare the scales of one slice in a group, and pass them round.
struct SharedScales {
  u32 own[COLUMNS];
  u32 current[COLUMNS];

  __device__ void turn_to(u32 stage, int step, int slice) {
#pragma unroll
    for (int j = 0; j < COLUMNS; ++j) {
      if (slice % group_slices == 0) {
        own[j] = scale_pair(load_scale(stage, step, j, slice + THREAD_INDEX % group_slices));
      }
      current[j] = __shfl_sync(~0u, own[j], slice % group_slices, 4);
    }
  }
};

#if TILE_FORMAT == BF16 || TILE_FORMAT == F16

struct Reader {
  __device__ void read(u32 stage, int /*step*/, int slice, int half, Fragments& fragments) {
    const int lane = THREAD_INDEX % 32;
#pragma unroll
    for (int i = 0; i < subtiles; ++i) {
      const int line = tile_column(lane % 8, 2 * i + lane / 8 % 2);
      load_matrices(fragments[i], stage + b_chunk_offset(line, 4 * slice + 2 * half + lane / 16));
    }
  }
};

#elif PACKED

/// B comes from `pack`.
struct Reader {
  static constexpr int count = eight_words<TILE_FORMAT>;
  u32 words[COLUMNS * count];
  SharedScales scales;

  __device__ void read(u32 stage, int step, int slice, int half, Fragments& fragments) {
    if (half == 0) {
      load_shared_words<COLUMNS * count>(
          words, stage + b_offset + (slice * 128 * GROUPS + THREAD_INDEX) * sizeof(words));
      scales.turn_to(stage, step, slice);
    }
    fill(fragments, half, [&](int j, int q) {
      return scaled<TILE_FORMAT>(spread_pair<TILE_FORMAT>(words + j * count, q), scales.current[j]);
    });
  }
};

#elif REORDERED

/// A comes from `expand`, and the lane takes a quarter of each group.
struct Reader {
  static constexpr int count = eight_words<TILE_FORMAT>;
  u32 words[COLUMNS][group_slices * count];
  u32 scales[COLUMNS];

  __device__ void load(u32 stage, int step, int slice, int j) {
    const int eight = 4 * slice + THREAD_INDEX % 4 * group_slices;
    const int word = eight * count;
#pragma unroll
    for (int i = 0; i < group_slices * count; i += 4) {
      load_shared_words<group_slices * count == 2 ? 2 : 4>(
          words[j] + i, stage + b_chunk_offset(own_line(j), (word + i) / 4) + word % 4 * 4);
    }
    scales[j] =
        scale_pair(scale_or_nan<TILE_FORMAT>(words[j], load_scale(stage, step, j, eight / 4)));
  }

  __device__ void read(u32 stage, int step, int slice, int half, Fragments& fragments) {
#pragma unroll
    for (int j = 0; slice % group_slices == 0 && half == 0 && j < COLUMNS; ++j) {
      load(stage, step, slice, j);
    }
    fill(fragments, half, [&](int j, int q) {
      const u32* eight = words[j] + slice % group_slices * count;
      return scaled<TILE_FORMAT>(spread_pair<TILE_FORMAT>(eight, q), scales[j]);
    });
  }
};

#else

/// Both operands are as they were given, and B is mxfp4.
struct Reader {
  u32 words[COLUMNS][4];
  SharedScales scales;

  __device__ void read(u32 stage, int step, int slice, int half, Fragments& fragments) {
    // The largest tile has no registers for the words of the other half.
    constexpr int count = BM * GROUPS > 512 ? 2 : 4;
#pragma unroll
    for (int j = 0; 2 * half % count == 0 && j < COLUMNS; ++j) {
      load_shared_words<count>(words[j] + 2 * half,
                               stage + b_chunk_offset(own_line(j), slice) + 8 * half);
    }
    if (half == 0) {
      scales.turn_to(stage, step, slice);
    }
    fill(fragments, half, [&](int j, int q) {
      return scaled<E2M1>(adjacent_pair(words[j][q], THREAD_INDEX % 4), scales.current[j]);
    });
  }
};

#endif
