// Copies a tensor into chunks, in the order [piece][outer][pixel][group][chunk]. Each element is
// copied once, however many taps meet it.
#pragma once

#include "hopper.cuh"
#include "igemm_geometry.cuh"

constexpr int arrange_threads = 256;
/// A block takes a pixel for each thread, and this many of their chunks.
constexpr int arrange_chunks = pieces > 1 ? 1 : 4;

/// Takes the next 8 significant bits out of `value`. Rounding keeps the products that are left out
/// small and unbiased, but could turn the first piece into an infinity.
FUNCTION u32 take_piece(float& value, int piece) {
  const u32 code = piece == 0 ? FLOAT_BITS(value) >> 16 : to_bf16_pair(value, 0);
  value -= AS_FLOAT(code << 16);
  return code;
}

FUNCTION void read_chunk(u32 (&words)[pieces][4], const void* data, Source x, u32 line, u32 chunk) {
  constexpr int word_channels = chunk_channels / 4;
  const u32 first = chunk % group_chunks(x) * chunk_channels;
  const i64 cell = line / x.pixels * x.outer_stride + line % x.pixels * x.pixel_stride +
                   chunk / group_chunks(x) * x.group_stride + first * x.channel_stride;
#pragma unroll
  for (int i = 0; i < chunk_channels; ++i) {
    const bool present = x.channels % chunk_channels == 0 || first + i < x.channels;
    const u32 code = present ? load_code(A_FORMAT, data, cell + (i64)i * x.channel_stride, 0) : 0;
    float rest = AS_FLOAT(code);
#pragma unroll
    for (int piece = 0; piece < pieces; ++piece) {
      words[piece][i / word_channels] |= (pieces > 1 ? take_piece(rest, piece) : code)
                                         << i % word_channels * (32 / word_channels);
    }
  }
}

/// In NCHW, reads are fast along pixels and writes along chunks, so the block turns its share in
/// shared memory.
template <bool left>
FUNCTION void arrange_block(uint4* to, const void* data, u32 block) {
  constexpr Source x = source_of(left);
  constexpr u32 count = pixel_chunks(x) < arrange_chunks ? pixel_chunks(x) : arrange_chunks;
  constexpr u32 blocks_across = (pixel_chunks(x) + count - 1) / count;
  constexpr u32 lines = x.outer * x.pixels;
  __shared__ uint4 turned[pieces][arrange_threads][count | 1];
  const u32 first_line = block / blocks_across * arrange_threads;
  const u32 first_chunk = block % blocks_across * count;

  u32 words[count][pieces][4] = {};
#pragma unroll
  for (u32 i = 0; i < count; ++i) {
    read_chunk(words[i], data, x, min(first_line + THREAD_INDEX, lines - 1),
               min(first_chunk + i, pixel_chunks(x) - 1));
  }
#pragma unroll
  for (u32 i = 0; i < count * pieces; ++i) {
    const u32* own = words[i / pieces][i % pieces];
    turned[i % pieces][THREAD_INDEX][i / pieces] = {own[0], own[1], own[2], own[3]};
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < count * pieces; ++i) {
    const u32 place = i / pieces * arrange_threads + THREAD_INDEX;
    const u32 line = first_line + place / count;
    const u32 chunk = first_chunk + place % count;
    if (line < lines && chunk < pixel_chunks(x)) {
      to[i % pieces * all_chunks(x) + line * pixel_chunks(x) + chunk] =
          turned[i % pieces][place / count][place % count];
    }
  }
}
