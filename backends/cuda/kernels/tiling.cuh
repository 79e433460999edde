// How the product is cut into tiles, and a tile among threads and shared memory.
//
// The kernel computes C transposed. Only the left operand of wgmma can come from registers, so that
// is B, which is decoded on its way there; and only the right one can be as narrow as 8, so that is
// A. A tile is BM rows of A by BN columns of B, and a stage is BK of their elements along K.
#pragma once

#include "elements.h"

/// Instructions of 64 columns that a warpgroup issues side by side.
constexpr int subtiles = BN / GROUPS / 64;
static_assert(COLUMNS == 2 * subtiles, "a thread has two columns of each");
/// Slices of 32 along K whose codes and scales a quad shares out among its lanes.
constexpr int group_slices = BK == 64 ? 2 : 4;

constexpr bool decodes_b = TILE_FORMAT == E2M1 || TILE_FORMAT == E4M3FN;
constexpr int b_line_bytes = TILE_FORMAT == E2M1 ? BK / 2 : (decodes_b ? BK : 2 * BK);
/// Unless B is PACKED, the least that the copy engine moves of a line: the scales of 512 elements.
constexpr int scale_line_bytes = PACKED ? BK / 32 : (decodes_b ? 16 : 0);

// A stage: A as BK / 64 panels of BM lines of 128 bytes, then BN lines of B, then their scales.
// Panels and B have the copy engine's swizzle for the length of their lines.
constexpr int a_panel_bytes = BM * 128;
constexpr int b_offset = BK / 64 * a_panel_bytes;
constexpr int scales_offset = b_offset + BN * b_line_bytes;
constexpr int b_image_bytes = BN * (b_line_bytes + scale_line_bytes);
/// A swizzle repeats every 1024 bytes.
constexpr int stage_bytes = (b_offset + b_image_bytes + 1023) / 1024 * 1024;

/// Where the 16 bytes numbered `chunk` of a line of B are in a stage.
FUNCTION u32 b_chunk_offset(int line, int chunk) {
  const u32 start = line * b_line_bytes;
  return b_offset + ((start | (start >> 7) % (b_line_bytes / 16) << 4) ^ chunk << 4);
}

/// The four lanes of a quad own neighbouring columns, so that they can be stored as a vector. Each
/// quad takes them in an order of its own, which spreads a warp's reads over the banks.
FUNCTION int column_flip(int quad) {
  return quad * COLUMNS / 8;
}

FUNCTION int first_column(int quad) {
  return (THREAD_INDEX / 32 * 8 + quad) * COLUMNS;
}

FUNCTION int tile_column(int quad, int j) {
  return first_column(quad) + (j ^ column_flip(quad));
}

/// A tile of C and the steps of BK that one block sums for it.
struct Work {
  int split;
  int batch, row, column;
  int first_step, end_step;
};

struct Schedule {
  int tiles_m, tiles_n, batches, steps, splits;

  __device__ int tiles() const { return tiles_m * tiles_n * batches; }
  __device__ int items() const { return tiles() * splits; }

  /// Tiles that run at the same time form a band of rows, and so share operands in L2.
  __device__ Work operator[](u32 item) const {
    constexpr u32 band = 16;
    const u32 split = SPLITS_K ? item / tiles() : 0;
    const u32 tile = item - split * tiles();
    const u32 in_batch = tile % (tiles_m * tiles_n);
    const u32 first_row = in_batch / (band * tiles_n) * band;
    const u32 in_band = in_batch - first_row * tiles_n;
    const u32 rows = min(band, tiles_m - first_row);
    return {(int)split,
            (int)(tile / (tiles_m * tiles_n)),
            (int)(first_row + in_band % rows) * BM,
            (int)(in_band / rows) * BN,
            SPLITS_K ? (int)(split * steps / splits) : 0,
            SPLITS_K ? (int)((split + 1) * steps / splits) : steps};
  }
};
