// From B in a stage to the registers that wgmma takes, a slice of 32 along K at a time.
//
// Of each column, lane t of a quad must supply four pairs: elements 8q + 2t and the next, q = 0..3.
// A sum does not care about its order, so where A has been REORDERED (see expand.cuh), the lane
// takes a whole MX block instead, and needs one load and one scale for four slices.
#pragma once

#include "hopper.cuh"
#include "tiling.cuh"

/// [subtile][half of the slice][register]
typedef u32 Fragments[subtiles][2][4];

/// B is in the instruction's own type.
struct PlainReader {
  __device__ void read(u32 stage, int /*step*/, int slice, Fragments& fragments) {
    const int lane = THREAD_INDEX % 32;
#pragma unroll
    for (int i = 0; i < 2 * subtiles; ++i) {
      const int line = tile_column(lane % 8, i / 2 * 2 + lane / 8 % 2);
      const int chunk = 4 * slice + i % 2 * 2 + lane / 16;
      load_matrices(fragments[i / 2][i % 2], stage + b_chunk_offset(line, chunk));
    }
  }
};

/// B is mxfp4 or mxfp8. A code's bits are moved to where bf16 has its sign, the bottom of its
/// exponent and the top of its mantissa. That is the right value, subnormals included, but for the
/// exponent's bias, which one multiplication puts right. A second applies the scale.
struct MxReader {
  static constexpr int block_words = TILE_FORMAT == E2M1 ? 4 : 8;
  static constexpr u32 bias_pair = (TILE_FORMAT == E2M1 ? 127 + 126 : 127 + 120) * 0x00800080u;

  u32 words[thread_columns][block_words];
  u32 scales[thread_columns];  ///< of the lane's own block, as pairs of bf16

  static __device__ u32 scale_pair(u32 code) {
    // 2^-127 and NaN are the two that need a mantissa bit.
    return code * 0x00800080u | (((code + 1) & 0xfe) == 0 ? 0x00400040u : 0);
  }

  /// A NaN spoils every result of its column, so it may as well spoil the block's scale.
  static __device__ bool holds_nan(const u32 (&block)[block_words]) {
    u32 carries = 0;
#pragma unroll
    for (const u32 word : block) {
      carries |= (word & 0x7f7f7f7f) + 0x01010101;
    }
    return (carries & 0x80808080) != 0;
  }

  /// Elements q and q + 4 of the eight that this lane has for the slice.
  static __device__ u32 reordered_pair(const u32 (&block)[block_words], int slice, int q) {
    if (TILE_FORMAT == E2M1) {
      const u32 codes = block[slice] >> q / 2 * 8 & 0x000f000f << q % 2 * 4;
      return codes * (0x1040 >> q % 2 * 4) & 0x81c081c0;
    }
    const u32* eight = block + 2 * slice % block_words;
    return permute_bytes(eight[0], eight[1], 0xc480 + 0x1111 * q) << 4 & 0x87f087f0;
  }

  /// The two e2m1 codes in this lane's byte of a word.
  static __device__ u32 natural_pair(u32 word) {
    const u32 codes = permute_bytes(word, 0, 0x4440 + THREAD_INDEX % 4);
    return (codes * 0x00040040 & 0x01c001c0) | (codes * 0x01001000 & 0x80008000);
  }

  __device__ void load(u32 stage, int step, int slice, int j) {
    const int line = tile_column(THREAD_INDEX % 32 / 4, j);
    const int block = slice + THREAD_INDEX % 4;
    if (!REORDERED) {
      load_shared_words(words[j], stage + b_chunk_offset(line, slice));
    }
    if (slice % 4 != 0) {
      return;
    }
#pragma unroll
    for (int i = 0; REORDERED && i < block_words / 4; ++i) {
      load_shared_words(words[j] + 4 * i,
                        stage + b_chunk_offset(line, block * block_words / 4 + i));
    }
    const u32 place = line * scale_line_bytes + (u32)step * (BK / 32) % scale_line_bytes + block;
    const u32 code = load_shared_byte(stage + scales_offset + place);
    scales[j] = scale_pair(TILE_FORMAT == E4M3FN && holds_nan(words[j]) ? 255 : code);
  }

  __device__ void read(u32 stage, int step, int slice, Fragments& fragments) {
#pragma unroll
    for (int j = 0; j < thread_columns; ++j) {
      load(stage, step, slice, j);
    }
#pragma unroll
    for (int j = 0; j < thread_columns; ++j) {
      const u32 scale = REORDERED ? scales[j] : __shfl_sync(~0u, scales[j], slice % 4, 4);
#pragma unroll
      for (int q = 0; q < 4; ++q) {
        const u32 pair =
            REORDERED ? reordered_pair(words[j], slice % 4, q) : natural_pair(words[j][q]);
        fragments[j / 2][q / 2][q % 2 * 2 + j % 2] =
            multiply_bf16_pairs(multiply_bf16_pairs(pair, bias_pair), scale);
      }
    }
  }
};

#if TILE_FORMAT == E2M1 || TILE_FORMAT == E4M3FN
typedef MxReader Reader;
#else
typedef PlainReader Reader;
#endif
