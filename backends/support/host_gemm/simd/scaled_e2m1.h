#pragma once

// mxfp4 x mxfp4 on the 8-bit integer units. Doubled e2m1 values are integers from -12 to 12, so the
// sum over a block is exact, and only then is it scaled and added in f32.
//
// A decoded chunk holds two blocks: 16 words of bytes, their two scales as f32, and in a panel two
// corrections. The strip's bytes are raised by 12, since vpdpbusd wants one side unsigned; each
// block's sum starts from the correction, -12 times the sum of the panel's bytes.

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

template <bool ForPanel>
class Chunks : public Reader<Stored::float4, Table::scales, 32> {
 public:
  using Reader::Reader;

  void decode(int64_t line, int64_t chunk, uint32_t* to) const {
    constexpr Vector<int8_t, 16> doubled = {0, 1,  2,  3,  4,  6,  8,  12,
                                            0, -1, -2, -3, -4, -6, -8, -12};
    const auto row = as<__m128i>(ForPanel ? doubled : doubled + strip_offset);
    const __m512i pairs = _mm512_cvtepu8_epi16(load<__m256i>(codes(line, chunk)));
    const __m512i nibbles = (pairs | _mm512_slli_epi16(pairs, 4)) & _mm512_set1_epi8(0xf);
    const __m512i bytes = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(row), nibbles);
    store(to, bytes);
    for (int block = 0; block < blocks; ++block) {
      // The panel's scale undoes the doubling of both sides.
      const auto scale = load<float>(values<4>(line, blocks * chunk + block));
      store(to + scales_at + block, ForPanel ? scale / 4 : scale);
    }
    if constexpr (ForPanel) {
      Words sums =
          Math::add_products(Words{}, as<Words>(_mm512_set1_epi8(strip_offset)), as<Words>(bytes));
      for (int width = block_words; width > 1; width /= 2) {
        sums = add_pairs(sums, sums);
      }
      to[corrections_at] = -sums[0];
      to[corrections_at + 1] = -sums[1];
    }
  }
};

template <bool ForPanel>
void decode(const Lines& from, int64_t lines, int64_t chunks, uint32_t* to, int64_t to_stride) {
  const Chunks<ForPanel> reader(from);
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      reader.decode(line, chunk, to + line * to_stride + chunk * chunk_size);
    }
  }
}

template <int Vectors>
[[gnu::always_inline]] inline void add_block(const WordReader<1>& strip, int64_t first_word,
                                             const uint32_t* panel, int block,
                                             Floats (&sums)[strip_lines][Vectors]) {
  constexpr int width = Vectors * lanes;
  Words exact[strip_lines][Vectors];
#pragma GCC unroll 16
  for (int i = 0; i < strip_lines * Vectors; ++i) {
    exact[i / Vectors][i % Vectors] =
        load<Words>(panel + (corrections_at + block) * width + i % Vectors * lanes);
  }
#pragma GCC unroll 8
  for (int word = block * block_words; word < (block + 1) * block_words; ++word) {
    multiply_step<Math>(strip, first_word + word, panel + word * width, exact);
  }
#pragma GCC unroll 16
  for (int i = 0; i < strip_lines * Vectors; ++i) {
    const int line = i / Vectors;
    const int v = i % Vectors;
    const Floats scale = as<Floats>(strip.read(line, first_word + scales_at + block)) *
                         load<Floats>(panel + (scales_at + block) * width + v * lanes);
    sums[line][v] += __builtin_convertvector(as<Ints>(exact[line][v]), Floats) * scale;
  }
}

template <int Vectors>
void multiply(const Tile& tile) {
  const WordReader<1> strip(tile.strip);
  Prefetcher prefetcher(tile);
  prefetch_sums<Vectors * lanes>(tile);
  Floats sums[strip_lines][Vectors] = {};
  for (int64_t word = 0; word < tile.chunks * chunk_size; word += chunk_size) {
    prefetcher.next_chunk();
#pragma GCC unroll 2
    for (int block = 0; block < blocks; ++block) {
      add_block(strip, word, tile.panel + word * Vectors * lanes, block, sums);
    }
  }
  write_tile<1>(sums, tile);
}

constexpr PanelShape shapes[] = {{lanes, 1, multiply<1>}, {2 * lanes, 1, multiply<2>}};
constexpr Decoder decoder = {Stored::float4, Table::scales, decode<false>, decode<true>, {}};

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
