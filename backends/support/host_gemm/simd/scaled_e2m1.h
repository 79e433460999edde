#pragma once

// mxfp4 x mxfp4 on the 8-bit integer units. Doubled e2m1 values are integers from -12 to 12, so the
// sum over a block is exact, and only then is it scaled and added in f32.
//
// A chunk has two blocks. In a panel it is 16 words of bytes, two scales as f32 and two
// corrections. A line of a strip has the bytes of all its chunks first, and then all their scales.
// Those bytes are raised by 12, since vpdpbusd wants one side unsigned, so each block's sum starts
// from the correction: -12 times the sum of the panel's bytes.

#include "backends/support/host_gemm/simd/make_engine.h"

namespace gemmbench::host_gemm {
namespace {
namespace scaled_e2m1 {

using Math = I8<false, true>;
constexpr int blocks = 2;
constexpr int block_words = chunk_words / blocks;
constexpr int scales_at = chunk_words;
constexpr int corrections_at = scales_at + blocks;
constexpr int chunk_size = corrections_at + blocks;
constexpr int8_t strip_offset = 12;

/// The doubled values of a chunk's codes, plus `Offset`.
template <int8_t Offset>
Words chunk_bytes(const Lines& from, int64_t line, int64_t chunk) {
  constexpr Vector<int8_t, 16> doubled = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  const __m512i pairs =
      _mm512_cvtepu8_epi16(load<__m256i>(from.data + line * from.stride + chunk * 32));
  const __m512i nibbles = (pairs | _mm512_slli_epi16(pairs, 4)) & _mm512_set1_epi8(0xf);
  return as<Words>(
      _mm512_shuffle_epi8(_mm512_broadcast_i32x4(as<__m128i>(doubled + Offset)), nibbles));
}

inline void decode_strip(const Lines& lines, int64_t count, int64_t chunks, uint32_t* to,
                         int64_t to_stride) {
  const Lines from = lines;
  for (int64_t line = 0; line < count; ++line, to += to_stride) {
#pragma GCC unroll 4
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      store(to + chunk * chunk_words, chunk_bytes<strip_offset>(from, line, chunk));
    }
    for (int64_t block = 0; block < chunks * blocks; block += lanes) {
      const __mmask16 present = (1U << smaller(chunks * blocks - block, lanes)) - 1;
      const auto codes = as<Words>(_mm512_cvtepu8_epi32(
          _mm_maskz_loadu_epi8(present, from.scales + line * from.scale_stride + block)));
      // With the top bit of the mantissa set, the lowest exponent is 2^-127 and the highest NaN.
      const Words scales = (codes == 0 || codes == 255) ? codes << 23 | 1U << 22 : codes << 23;
      store(to + chunks * chunk_words + block, scales);
    }
  }
}

inline void decode_panel(const Lines& from, int64_t lines, int64_t chunks, uint32_t* to,
                         int64_t to_stride) {
  const auto* scale_values = static_cast<const float*>(from.table);
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      uint32_t* words = to + line * to_stride + chunk * chunk_size;
      const Words bytes = chunk_bytes<0>(from, line, chunk);
      store(words, bytes);
      Words sums = Math::add_products(Words{}, as<Words>(_mm512_set1_epi8(strip_offset)), bytes);
      for (int width = block_words; width > 1; width /= 2) {
        sums = add_pairs(sums, sums);
      }
      for (int block = 0; block < blocks; ++block) {
        const uint8_t code = from.scales[line * from.scale_stride + chunk * blocks + block];
        // This undoes the doubling of both sides.
        store(words + scales_at + block, scale_values[code] / 4);
        words[corrections_at + block] = -sums[block];
      }
    }
  }
}

/// Adds `Count` blocks of a chunk, from `first` on. Their sums are independent, so with one vector
/// to a line, two blocks side by side hide the latency of vpdpbusd.
template <int Count, int Vectors>
[[gnu::always_inline]] inline void add_blocks(const WordReader<1>& strip, int64_t first_word,
                                              int64_t first_scale, const uint32_t* panel, int first,
                                              Floats (&sums)[strip_lines][Vectors]) {
  constexpr int width = Vectors * lanes;
  constexpr int tile_size = strip_lines * Vectors;
  Words exact[Count][strip_lines][Vectors];
#pragma GCC unroll 16
  for (int i = 0; i < Count * tile_size; ++i) {
    const uint32_t* corrections = panel + (corrections_at + first + i / tile_size) * width;
    exact[i / tile_size][i % tile_size / Vectors][i % Vectors] =
        load<Words>(corrections + i % Vectors * lanes);
  }
#pragma GCC unroll 16
  for (int i = 0; i < Count * block_words; ++i) {
    const int word = (first + i % Count) * block_words + i / Count;
    multiply_step<Math>(strip, first_word + word, panel + word * width, exact[i % Count]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < Count * tile_size; ++i) {
    const int block = first + i / tile_size;
    const int line = i % tile_size / Vectors;
    const int v = i % Vectors;
    const Floats scale = as<Floats>(strip.read(line, first_scale + block)) *
                         load<Floats>(panel + (scales_at + block) * width + v * lanes);
    sums[line][v] +=
        __builtin_convertvector(as<Ints>(exact[i / tile_size][line][v]), Floats) * scale;
  }
}

template <int Vectors>
void multiply(const Tile& tile) {
  constexpr int at_once = blocks / Vectors;
  const WordReader<1> strip(tile.strip);
  Prefetcher prefetcher(tile);
  prefetch_sums<Vectors * lanes>(tile);
  Floats sums[strip_lines][Vectors] = {};
  for (int64_t chunk = 0; chunk < tile.chunks; ++chunk) {
    prefetcher.next_chunk();
#pragma GCC unroll 2
    for (int block = 0; block < blocks; block += at_once) {
      add_blocks<at_once>(strip, chunk * chunk_words, tile.chunks * chunk_words + chunk * blocks,
                          tile.panel + chunk * chunk_size * Vectors * lanes, block, sums);
    }
  }
  write_tile<1>(sums, tile);
}

constexpr PanelShape shapes[] = {{lanes, 1, multiply<1>}, {2 * lanes, 1, multiply<2>}};
constexpr Decoder decoder = {Stored::float4, Table::scales, decode_strip, decode_panel, {}};

constexpr Engine engine = {.name = "avx512_vnni e2m1 blocks",
                           .word = Word::scaled_e2m1,
                           .chunk_length = chunk_words * Math::per_word,
                           .chunk_size = chunk_size,
                           .strip_lines = strip_lines,
                           .offsets_strip = false,
                           .shapes = shapes,
                           .shape_count = 2,
                           .decoders = &decoder,
                           .decoder_count = 1,
                           .spin = spin<Math>};

}  // namespace scaled_e2m1
}  // namespace
}  // namespace gemmbench::host_gemm
