// An operand's way from global memory, through a stage of shared memory, to a warp's registers.
#pragma once

#include "igemm_geometry.cuh"
#include "warp_mma.cuh"

constexpr int block_threads = 32 * WARPS_M * WARPS_N;
/// A stage is SLICES instructions deep: so many pixels for backward weights, else so many chunks.
constexpr int step_length = (weights ? 16 : 2) * SLICES;

/// Rows of chunks, cut into panels that are 64 or 128 bytes wide. Chunks change places within a
/// row, so that eight rows of a column lie in different banks.
template <bool left>
struct Tile {
  static constexpr int lines = left ? BM : BN;
  static constexpr int rows = weights ? step_length : lines;
  static constexpr int chunks = weights ? lines / 8 : step_length;
  static constexpr int panel_chunks = chunks % 8 == 0 ? 8 : 4;
  static constexpr int row_bytes = 16 * panel_chunks;
  static constexpr int piece_bytes = 16 * rows * chunks;
  static constexpr int bytes = pieces * piece_bytes;

  // A thread copies one chunk of each panel in each pass down the rows.
  static constexpr int pass_rows = block_threads / panel_chunks;
  static constexpr int passes = (rows + pass_rows - 1) / pass_rows;
  static constexpr int panels = chunks / panel_chunks;
  static_assert(chunks % 4 == 0 && pass_rows % 8 == 0, "a pass must keep the order within rows");

  const uint4* data;
  Place own_lines[weights ? panels : passes];

  FUNCTION u32 offset(u32 row, u32 chunk) {
    return (chunk / panel_chunks * rows + row) * row_bytes +
           (chunk ^ row * panel_chunks / 8) % panel_chunks * 16;
  }
  FUNCTION u32 own_row(int pass) { return threadIdx.x / panel_chunks + pass * pass_rows; }
  FUNCTION u32 own_chunk(int panel) { return threadIdx.x % panel_chunks + panel * panel_chunks; }

  /// Lines past the end repeat the last one. Their sums are never stored.
  __device__ Tile(const uint4* operand, const Chunks& matrix, u32 first_line) : data(operand) {
    const u32 last = (left ? matrix.product.m : matrix.product.n) - 1;
#pragma unroll
    for (int i = 0; i < (weights ? panels : passes); ++i) {
      const u32 line = weights ? first_line / 8 + own_chunk(i) : first_line + own_row(i);
      own_lines[i] = matrix.line(left, min(line, last));
    }
  }

  FUNCTION void copy_chunk(u32 to, const uint4* from, bool present) {
    constexpr i64 piece_chunks = all_chunks(source_of(left));
#pragma unroll
    for (int i = 0; i < pieces; ++i) {
      if (CACHED && left != weights) {
        copy_async_cached(to + i * piece_bytes, from + i * piece_chunks, present ? 16 : 0);
      } else {
        copy_async<16>(to + i * piece_bytes, from + i * piece_chunks, present ? 16 : 0);
      }
    }
  }

  __device__ __forceinline__ void copy(u32 tile, const Chunks& matrix, u32 step) const {
    const u32 first = tile + offset(own_row(0), own_chunk(0));
#pragma unroll
    for (int i = 0; i < passes * panels; ++i) {
      const int pass = i / panels;
      const int panel = i % panels;
      const u32 at = step * step_length + (weights ? own_row(pass) : own_chunk(panel));
      const Place along = matrix.step(left, at);
      const Place& line = own_lines[weights ? panel : pass];
      if ((pass + 1) * pass_rows <= rows || own_row(pass) < rows) {
        copy_chunk(first + (panel * rows + pass * pass_rows) * row_bytes,
                   data + (line.offset + along.offset),
                   (at < matrix.product.k) & matrix.inside(left, line, along));
      }
    }
  }

  /// One slice of the 16 lines from `first_line + 16 * index`. On the left that is an instruction's
  /// operand, and on the right two of them.
  FUNCTION void read(u32 (&words)[pieces][4], u32 tile, u32 first_line, int index, int slice) {
    const u32 lane = threadIdx.x % 32;
    const u32 line_half = left ? lane / 8 % 2 : lane / 16;
    const u32 k_half = left ? lane / 16 : lane / 8 % 2;
    const u32 own = weights ? offset(8 * k_half + lane % 8, first_line / 8 + 2 * index + line_half)
                            : offset(first_line + 8 * line_half + lane % 8, 2 * slice + k_half);
    const u32 address = tile + own + 16 * row_bytes * (weights ? slice : index);
#pragma unroll
    for (int i = 0; i < pieces; ++i) {
      if (weights) {
        load_transposed_matrices(words[i], address + i * piece_bytes);
      } else {
        load_matrices(words[i], address + i * piece_bytes);
      }
    }
  }
};
