#pragma once

// The inner kernel for 4- and 8-bit floats times one or two lines, where decoding is all the work.
// It looks up a whole cache line of codes in tables that stay in registers, in whatever order is
// cheapest, and then scales the sums of each block instead of its elements. The panel must be
// arranged in that same order.

#include "backends/support/host_gemm/simd/make_engine.h"

namespace gemmbench::host_gemm {
namespace {
namespace scaled_sums {

constexpr int code_of_one = 127;

/// The row of the table whose scale is 1.
template <int RowBytes>
const uint8_t* unscaled_values(const Lines& lines) {
  return static_cast<const uint8_t*>(lines.table) + (code_of_one & lines.scale_mask) * RowBytes;
}

class Float4 {
 public:
  using InOrder = Float4ToBf16<Stored::float4>;
  static constexpr int blocks = 4;

  /// Which of the cache line's codes goes to a lane of a vector.
  static constexpr int source(int vector, int lane) { return 4 * lane + vector; }

  explicit Float4(const Lines& lines) : values_(load<Words>(unscaled_values<64>(lines))) {}

  void decode(const uint8_t* codes, __mmask64 present, Words (&to)[blocks]) const {
    // Loading a byte further on saves a shift, which would take a shuffle's turn.
#pragma GCC unroll 2
    for (int byte = 0; byte < 2; ++byte) {
      const auto nibbles = as<Words>(_mm512_maskz_loadu_epi8(present >> byte, codes + byte));
      to[2 * byte] = InOrder::look_up(nibbles, values_);
      to[2 * byte + 1] = InOrder::look_up(nibbles >> 4, values_);
    }
  }

 private:
  Words values_;
};

class Float8 {
 public:
  using InOrder = Float8ToBf16;
  static constexpr int blocks = 2;

  static constexpr int source(int vector, int lane) {
    return lane / 8 * 16 + vector * 8 + lane % 8;
  }

  explicit Float8(const Lines& lines) {
    std::memcpy(bytes_, unscaled_values<sizeof bytes_>(lines), sizeof bytes_);
  }

  void decode(const uint8_t* codes, __mmask64 present, Words (&to)[blocks]) const {
    const __m512i stored = _mm512_maskz_loadu_epi8(present, codes);
    const __m512i low = _mm512_permutex2var_epi8(bytes_[0], stored, bytes_[1]);
    const __m512i high =
        _mm512_permutex2var_epi8(bytes_[2], stored, bytes_[3]) ^ (stored & _mm512_set1_epi8(-128));
    to[0] = as<Words>(_mm512_unpacklo_epi8(low, high));
    to[1] = as<Words>(_mm512_unpackhi_epi8(low, high));
  }

 private:
  __m512i bytes_[4];
};

/// Turns the e8m0 codes of a cache line into a factor for each lane of its sums. The scale 2^-127
/// becomes zero, as the contract of bf16 arithmetic allows.
template <int Blocks>
class Scales {
 public:
  explicit Scales(const Lines& lines)
      : otherwise_(Words{} + (lines.scale_mask == 0 ? code_of_one << 23 : 0U)) {
#pragma GCC unroll 16
    for (int lane = 0; lane < lanes; ++lane) {
      const int bit = lane / (lanes / Blocks) * 8;
      turns_[lane] = (23 - bit) & 31;
    }
  }

  Floats read(const uint8_t* from, int64_t present) const {
    uint32_t codes = 0;
    std::memcpy(&codes, from, present);
    const auto turned = as<Words>(_mm512_rolv_epi32(_mm512_set1_epi32(codes), as<__m512i>(turns_)));
    const auto scales = as<Floats>((turned & 0xff << 23) | otherwise_);
    // The last code stands for NaN, not for infinity.
    return scales * 0.0F + scales;
  }

 private:
  Words turns_;
  Words otherwise_;
};

/// Adds the first `blocks` blocks of a cache line, for each line of the strip.
template <class Codes, int Vectors>
[[gnu::always_inline]] inline void add_blocks(const Codes& codes,
                                              const Scales<Codes::blocks>& scales, Lines strip,
                                              int64_t blocks, const uint32_t* panel,
                                              Floats (&sums)[strip_lines][Vectors]) {
  const __mmask64 present = ~uint64_t{0} >> (64 - 64 / Codes::blocks * blocks);
#pragma GCC unroll 8
  for (auto& line_sums : sums) {
    Words decoded[Codes::blocks];
    codes.decode(strip.data, present, decoded);
    const Floats scale = scales.read(strip.scales, blocks);
#pragma GCC unroll 2
    for (int v = 0; v < Vectors; ++v) {
      Floats unscaled{};
#pragma GCC unroll 4
      for (int i = 0; i < Codes::blocks; ++i) {
        const auto packed = load<Words>(panel + (i * Vectors + v) * lanes);
        unscaled = Bf16::add_products(unscaled, decoded[i], packed);
      }
      line_sums[v] += unscaled * scale;
    }
    strip.data += strip.stride;
    strip.scales += strip.scale_stride;
    asm("" : "+r"(strip.data), "+r"(strip.scales));
  }
}

template <class Codes, int Vectors>
void multiply(const Tile& tile) {
  if (tile.arranged == nullptr) {
    decode_and_multiply<Bf16, Vectors, typename Codes::InOrder>(tile);
    return;
  }
  Lines strip = tile.strip;
  const Codes codes(strip);
  const Scales<Codes::blocks> scales(strip);
  CodePrefetcher<Codes::blocks, 64> prefetcher(tile);
  Floats sums[strip_lines][Vectors] = {};
  const uint32_t* panel = tile.arranged;
  int64_t left = tile.chunks;
  for (; left >= Codes::blocks; left -= Codes::blocks) {
    prefetcher.next();
    add_blocks(codes, scales, strip, Codes::blocks, panel, sums);
    strip.data += 64;
    strip.scales += Codes::blocks & strip.scale_mask;
    panel += Codes::blocks * Vectors * lanes;
  }
#pragma GCC unroll 4
  for (int blocks = 1; blocks < Codes::blocks; ++blocks) {
    if (left == blocks) {
      add_blocks(codes, scales, strip, blocks, panel, sums);
    }
  }
  write_tile<lanes>(sums, tile);
}

/// Whether a product with an unscaled code could leave the range of f32, or be flushed.
inline bool has_extreme_value(__m512i values) {
  constexpr uint16_t margin = 27;
  const auto exponents = as<Vector<uint16_t, 32>>(values) >> 7 & 0xff;
  const auto extreme = exponents - 1 < margin || 254 - exponents < margin;
  return _mm512_movepi16_mask(as<__m512i>(extreme)) != 0;
}

template <class Codes>
bool arrange(const uint32_t* panel, int64_t lines, int64_t chunks, uint32_t* to) {
  bool is_extreme = false;
  for (int64_t chunk = 0; chunk < chunks; chunk += Codes::blocks) {
    for (int64_t line = 0; line < lines; ++line) {
      __m512i given[4] = {};
      for (int64_t i = 0; i < smaller(Codes::blocks, chunks - chunk); ++i) {
        given[i] = load<__m512i>(panel + ((chunk + i) * lines + line) * lanes);
        is_extreme |= has_extreme_value(given[i]);
      }
#pragma GCC unroll 4
      for (int i = 0; i < Codes::blocks; ++i) {
        const __m512i from = lanes_of([=](int lane) { return Codes::source(i, lane); });
        store(to + ((chunk + i) * lines + line) * lanes,
              _mm512_mask_blend_epi16(_mm512_test_epi16_mask(from, _mm512_set1_epi16(64)),
                                      _mm512_permutex2var_epi16(given[0], from, given[1]),
                                      _mm512_permutex2var_epi16(given[2], from, given[3])));
      }
    }
  }
  return !is_extreme;
}

template <class Codes>
constexpr Decoder make_decoder() {
  Decoder decoder = host_gemm::make_decoder<Bf16, typename Codes::InOrder>();
  decoder.fused[0] = multiply<Codes, 1>;
  decoder.fused[1] = multiply<Codes, 2>;
  decoder.arrange = arrange<Codes>;
  return decoder;
}

}  // namespace scaled_sums
}  // namespace
}  // namespace gemmbench::host_gemm
