// Rearranges constant MX weights into the stages that the tiles will want, one after another. Each
// is then a single copy, and each thread finds its codes side by side.
#pragma once

#include "decode.cuh"
#include "operand.h"
#include "tiling.cuh"

/// Writes this thread's share of one slice of a stage. The block is as large as the consumers are.
FUNCTION void pack_slice(u8* image, const Operand& b, i64 batch, int first_line, int at, int k) {
  constexpr int count = eight_words<TILE_FORMAT>;
  const int slice = at % BK / 32;
#pragma unroll 1
  for (int j = 0; j < COLUMNS; ++j) {
    const int own_line = tile_column(THREAD_INDEX % 32 / 4, j);
    const int line = first_line + own_line;
    u32 words[count] = {};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int from = at + i % 4 * 8 + THREAD_INDEX % 4 * 2 + i / 4;
      if (line < b.lines && from < k) {
        const u32 code =
            load_code(b.format, b.data, cell_of(b, batch, line, from), position_of(b, line, from));
        words[i * count / 8] |= code << i * 4 * count % 32;
      }
    }
#pragma unroll
    for (int i = 0; i < count; ++i) {
      ((u32*)image)[((slice * 128 * GROUPS + THREAD_INDEX) * COLUMNS + j) * count + i] = words[i];
    }
    const i64 place = (batch * b.lines + line) * ((k + 31) / 32) + at / 32;
    u32 scale = line < b.lines && at < k ? ((const u8*)b.scales)[place] : 0;
    scale = scale_or_nan<TILE_FORMAT>(words, scale);
    scale = max(scale, __shfl_xor_sync(~0u, scale, 1));
    scale = max(scale, __shfl_xor_sync(~0u, scale, 2));
    if (THREAD_INDEX % 4 == 0) {
      image[BN * b_line_bytes + own_line * scale_line_bytes + slice] = scale;
    }
  }
}

/// A block for each image, by batch, tile and step.
KERNEL(128 * GROUPS)
pack(u8* packed, const void* b_data, const void* b_scales, int n, int k, i64 b_row_stride,
     i64 b_col_stride, i64 b_batch_stride) {
  const u32 steps = (k + BK - 1) / BK;
  const u32 tiles = (n + BN - 1) / BN;
  const u32 tile = blockIdx.x / steps;
#pragma unroll 1
  for (int at = 0; at < BK; at += 32) {
    pack_slice(packed + (i64)BLOCK_INDEX * b_image_bytes, OPERAND_B, tile / tiles,
               tile % tiles * BN, blockIdx.x % steps * BK + at, k);
  }
}
