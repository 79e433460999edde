// Turns an operand of any format and layout into dense lines of the instruction's type, scales
// applied. Every format that the recipe takes fits that type exactly.
#pragma once

#include "hopper.cuh"
#include "operand.h"
#include "tiling.cuh"

constexpr int expand_threads = 256;
/// Lines are padded with zeros to whole groups: four MX blocks.
constexpr int group_elements = 128;

/// Eight elements from `at` on. A `contiguous` operand has them in one aligned piece.
template <bool contiguous>
FUNCTION void load_eight(float (&values)[8], const Operand& x, i64 batch, i64 line, int at, int k) {
  const int bits = format_bits(x.format);
  u32 words[4] = {};
  if (contiguous) {
    const void* piece = (const u8*)x.data + cell_of(x, batch, line, at) * max(bits / 8, 1);
    const uint4 loaded = bits == 16  ? *(const uint4*)piece
                         : bits == 8 ? uint4{((const uint2*)piece)->x, ((const uint2*)piece)->y}
                                     : uint4{*(const u32*)piece};
    words[0] = loaded.x;
    words[1] = loaded.y;
    words[2] = loaded.z;
    words[3] = loaded.w;
  }
  const float scale = x.scaling == SCALE_BLOCK ? scale_of(x, batch, line, at, k) : 1;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (contiguous || at + i < k) {
      const u32 code = contiguous ? words[i * bits / 32] >> i * bits % 32 & (1u << bits) - 1
                                  : load_code(x.format, x.data, cell_of(x, batch, line, at + i),
                                              position_of(x, line, at + i));
      values[i] = decode_real(x.format, code) * scale;
    }
  }
}

/// A block takes a group of 16 lines at a time. If `reordered`, element 8(St + w) + 4h + q of
/// S = `group_slices` slices goes to place 32w + 8q + 2t + h, where the Reader puts its partner.
template <bool contiguous, bool reordered>
FUNCTION void expand(uint4* to, const Operand& x, int batches, int k) {
  __shared__ uint4 exchange[expand_threads];
  const u32 groups = (k + group_elements - 1) / group_elements;
  const u32 bands = (x.lines + 15) / 16;
  const int eighth = THREAD_INDEX % 16;
#pragma unroll 1
  for (u32 item = BLOCK_INDEX; item < batches * bands * groups; item += gridDim.x) {
    const u32 group = item % groups;
    const i64 batch = item / groups / bands;
    const i64 line = item / groups % bands * 16 + THREAD_INDEX / 16;
    const int at = group * group_elements + 8 * eighth;
    float values[8] = {};
    if (line < x.lines && at < k) {
      load_eight<contiguous>(values, x, batch, line, at, k);
    }
    u32 pairs[4];
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const float low = values[reordered ? q : 2 * q];
      const float high = values[reordered ? q + 4 : 2 * q + 1];
      pairs[q] = MMA_FORMAT == F16 ? to_f16_pair(low, high) : to_bf16_pair(low, high);
      if (reordered) {
        const int own = eighth % (4 * group_slices);
        ((u32*)&exchange[THREAD_INDEX - own + own % group_slices * 4 + q])[own / group_slices] =
            pairs[q];
      }
    }
    __syncwarp();
    if (line < x.lines) {
      to[((batch * x.lines + line) * groups + group) * 16 + eighth] =
          reordered ? exchange[THREAD_INDEX] : uint4{pairs[0], pairs[1], pairs[2], pairs[3]};
    }
    __syncwarp();
  }
}

/// The copy engine needs lines that start at multiples of 16 bytes.
FUNCTION void pad_scales(u32* to, const u8* scales, i64 lines, u32 per_line) {
  const u32 words = (per_line + 15) / 16 * 4;
#pragma unroll 1
  for (u32 i = BLOCK_INDEX * expand_threads + THREAD_INDEX; i < lines * words;
       i += gridDim.x * expand_threads) {
    u32 word = 0;
#pragma unroll
    for (u32 byte = 0; byte < 4; ++byte) {
      const u32 at = i % words * 4 + byte;
      word |= at < per_line ? scales[(i64)(i / words) * per_line + at] << 8 * byte : 0;
    }
    to[i] = word;
  }
}
