#pragma once

// Readers turn stored codes into words, in registers. A reader stands at a batch of one line, and
// `read(index)` gives the index-th vector of that batch, scales applied. Within a batch all offsets
// are constants, which saves the registers and instructions that addresses would take.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/small_float.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

/// The vectors in a batch. They hold whole blocks of scales.
constexpr int batch_vectors = 4;

/// The part of a reader that finds things. A vector comes from `Bytes` bytes, and a batch has
/// `Blocks` scales.
template <Stored Form, Table Values, int Bytes, int Blocks = 0>
class Reader {
 public:
  static constexpr Stored stored = Form;
  static constexpr Table table = Values;
  static constexpr int batch_bytes = batch_vectors * Bytes;

  explicit Reader(const Lines& lines) : lines_(lines) {}

  void move(int64_t lines, int64_t batches) {
    lines_.data += lines * lines_.stride + batches * batch_bytes;
    lines_.scales += lines * lines_.scale_stride + (batches * Blocks & lines_.scale_mask);
    // Otherwise the compiler keeps an address for each line, and spills them.
    asm("" : "+r"(lines_.data), "+r"(lines_.scales));
  }

 protected:
  const uint8_t* codes(int64_t index) const { return lines_.data + index * Bytes; }

  /// The row of the table, `RowBytes` long, for the scale of a block.
  template <int RowBytes>
  const uint8_t* values(int64_t block) const {
    return static_cast<const uint8_t*>(lines_.table) + int64_t{lines_.scales[block]} * RowBytes;
  }

 private:
  Lines lines_;
};

struct Bf16ToF32 : Reader<Stored::bf16, Table::none, 2 * lanes> {
  using Reader::Reader;
  Words read(int64_t index) const { return widen<uint16_t>(codes(index)) << 16; }
};

class Float8ToF32
    : public Reader<Stored::float8, Table::scales, lanes, batch_vectors * lanes / 32> {
 public:
  explicit Float8ToF32(const Lines& lines) : Reader(lines), format_(*lines.encoding) {}

  Words read(int64_t index) const {
    const auto scale = load<float>(values<4>(index / (32 / lanes)));
    return as<Words>(format_.decode(widen<uint8_t>(codes(index))) * scale);
  }

 private:
  SmallFloat format_;
};

#ifdef __AVX2__
struct F16ToF32 : Reader<Stored::f16, Table::none, 2 * lanes> {
  using Reader::Reader;
  Words read(int64_t index) const {
#ifdef __AVX512F__
    return as<Words>(_mm512_cvtph_ps(load<__m256i>(codes(index))));
#else
    return as<Words>(_mm256_cvtph_ps(load<__m128i>(codes(index))));
#endif
  }
};

template <Stored Form, int Block = Form == Stored::float4 ? 32 : 16>
struct Float4ToF32 : Reader<Form, Table::f32, lanes / 2, batch_vectors * lanes / Block> {
  using Float4ToF32::Reader::Reader;
  Words read(int64_t index) const {
    const uint8_t* from = this->codes(index);
    const uint8_t* row = this->template values<64>(index / (Block / lanes));
#ifdef __AVX512F__
    const __m512i bytes = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(load<int64_t>(from)));
    const __m512i nibbles = bytes | _mm512_slli_epi64(bytes, 28);
    return as<Words>(_mm512_permutexvar_epi32(nibbles, load<__m512i>(row)));
#else
    // Eight lanes hold only the positive half of the table.
    const Words nibbles = broadcast<1>(from) >> Words{0, 4, 8, 12, 16, 20, 24, 28};
    const __m256i positive = _mm256_permutevar8x32_epi32(load<__m256i>(row), as<__m256i>(nibbles));
    return as<Words>(positive) ^ (nibbles >> 3 << 31);
#endif
  }
};

template <Stored Form>
struct ByteToI16 : Reader<Form, Table::none, 2 * lanes> {
  using ByteToI16::Reader::Reader;
  Words read(int64_t index) const {
#ifdef __AVX512F__
    const auto bytes = load<__m256i>(this->codes(index));
    return as<Words>(Form == Stored::i8 ? _mm512_cvtepi8_epi16(bytes)
                                        : _mm512_cvtepu8_epi16(bytes));
#else
    const auto bytes = load<__m128i>(this->codes(index));
    return as<Words>(Form == Stored::i8 ? _mm256_cvtepi8_epi16(bytes)
                                        : _mm256_cvtepu8_epi16(bytes));
#endif
  }
};
#endif

#ifdef __AVX512BF16__
/// A vector whose 16-bit lane i holds `value(i)`.
template <class Function>
__m512i lanes_of(Function value) {
  Vector<uint16_t, 32> result{};
#pragma GCC unroll 32
  for (int lane = 0; lane < 32; ++lane) {
    result[lane] = value(lane);
  }
  return as<__m512i>(result);
}

template <Stored Form>
struct Float4ToBf16
    : Reader<Form, Table::bf16, 16, (Form == Stored::float4 ? 1 : 2) * batch_vectors> {
  using Float4ToBf16::Reader::Reader;
  Words read(int64_t index) const {
    // Each half of a word gets one nibble of its byte as its lowest bits.
    constexpr uint64_t bit_offsets = 0x0024'0020'0004'0000;
    const auto nibbles = as<Words>(_mm512_multishift_epi64_epi8(
        _mm512_set1_epi64(bit_offsets), as<__m512i>(widen<uint8_t>(this->codes(index)))));
    if constexpr (Form == Stored::float4) {
      // The lookup takes five bits. The row has its values twice, so the fifth does not matter.
      return look_up(nibbles, load<Words>(this->template values<64>(index)));
    } else {
      const __m512i rows =
          _mm512_mask_loadu_epi64(load<__m512i>(this->template values<64>(2 * index)), 0xf0,
                                  this->template values<64>(2 * index + 1));
      const auto row_of_lane = as<Words>(lanes_of([](int lane) { return lane & 16; }));
      return look_up((nibbles & 0x000f000f) | row_of_lane, as<Words>(rows));
    }
  }

  static Words look_up(Words indices, Words row) {
    return as<Words>(_mm512_permutexvar_epi16(as<__m512i>(indices), as<__m512i>(row)));
  }
};

struct Float6ToBf16 : Reader<Stored::float6, Table::bf16, 24, batch_vectors> {
  using Reader::Reader;
  Words read(int64_t index) const {
    const __m512i bytes = _mm512_maskz_loadu_epi8(0xffffff, codes(index));
    const __m512i byte_pairs = lanes_of([](int lane) { return lane * 6 / 8 * 0x101 + 0x100; });
    const __m512i shifts = lanes_of([](int lane) { return lane * 6 % 8; });
    const __m512i indices = _mm512_srlv_epi16(_mm512_permutexvar_epi8(byte_pairs, bytes), shifts);
    const uint8_t* row = values<128>(index);
    return as<Words>(
        _mm512_permutex2var_epi16(load<__m512i>(row), indices, load<__m512i>(row + 64)));
  }
};

struct Float8ToBf16 : Reader<Stored::float8, Table::bf16_bytes, 32, batch_vectors> {
  using Reader::Reader;
  Words read(int64_t index) const {
    // Both bytes of a lane start as the code, and each is then replaced from its own table.
    const __m512i doubled =
        _mm512_permutexvar_epi8(lanes_of([](int lane) { return lane * 0x101; }),
                                _mm512_castsi256_si512(load<__m256i>(codes(index))));
    const uint8_t* row = values<256>(index);
    const __m512i half_done = replace(doubled, 0x5555'5555'5555'5555, row);
    const __m512i positive = replace(half_done, 0xaaaa'aaaa'aaaa'aaaa, row + 128);
    return as<Words>(positive) ^ (as<Words>(doubled) & 0x80008000);
  }

  static __m512i replace(__m512i indices, __mmask64 which, const uint8_t* row) {
    return _mm512_mask2_permutex2var_epi8(load<__m512i>(row), indices, which,
                                          load<__m512i>(row + 64));
  }
};
#endif

}  // namespace
}  // namespace gemmbench::host_gemm
