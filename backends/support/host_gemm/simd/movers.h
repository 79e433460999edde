#pragma once

// The steps of packing and output that `Movers` describes. Those that work on an array of values
// go by whole vectors, so arrays are padded to a multiple of 16.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/small_float.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

template <class Code>
void unpack_whole(const Run& from, int64_t count, uint32_t* __restrict to) {
  const uint8_t* cell = from.cell;
  const int64_t stride = from.stride;
  int64_t i = 0;
  for (; stride == sizeof(Code) && i + lanes <= count; i += lanes) {
    store(to + i, widen<Code>(cell + i * stride));
  }
  for (; i < count; ++i) {
    to[i] = load<Code>(cell + i * stride);
  }
}

template <int Bits, int CellBytes>
void unpack_narrow(const Run& from, int64_t count, uint32_t* __restrict to) {
  constexpr int per_cell = CellBytes * 8 / Bits;
  constexpr uint32_t mask = (1U << Bits) - 1;
  const auto cell = [at = from.cell, stride = from.stride](int64_t index) -> uint32_t {
    const uint8_t* bytes = at + index * stride;
    return CellBytes == 1 ? bytes[0] : bytes[0] | bytes[1] << 8 | bytes[2] << 16;
  };
  if (!from.fills_cell) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = cell(i) >> (from.position * Bits) & mask;
    }
    return;
  }
  int64_t i = 0;
  for (; Bits == 4 && from.stride == 1 && i + 2 * lanes <= count; i += 2 * lanes) {
    const Words bytes = widen<uint8_t>(from.cell + i / 2);
    store(to + i, shuffle<Zip<0>>(bytes & mask, bytes >> Bits));
    store(to + i + lanes, shuffle<Zip<1>>(bytes & mask, bytes >> Bits));
  }
  for (; i < count; i += per_cell) {
    const uint32_t codes = cell(i / per_cell);
#pragma GCC unroll 4
    for (int position = 0; position < per_cell; ++position) {
      to[i + position] = codes >> (position * Bits) & mask;
    }
  }
}

inline void unpack(const Run& from, int bits, int64_t count, uint32_t* to) {
  switch (bits) {
    case 4:
      return unpack_narrow<4, 1>(from, count, to);
    case 6:
      return unpack_narrow<6, 3>(from, count, to);
    case 8:
      return unpack_whole<uint8_t>(from, count, to);
    case 16:
      return unpack_whole<uint16_t>(from, count, to);
    default:
      return unpack_whole<uint32_t>(from, count, to);
  }
}

template <class Function>
void transform(int64_t count, uint32_t* values, Function function) {
  for (int64_t i = 0; i < count; i += lanes) {
    store(values + i, function(load<Words>(values + i)));
  }
}

inline void decode(const Encoding& encoding, int64_t count, uint32_t* values) {
  const int spare_bits = 32 - encoding.bits;
  if (!encoding.is_float) {
    const int shift = encoding.is_signed ? spare_bits : 0;
    transform(count, values, [=](Words codes) { return as<Ints>(codes << shift) >> shift; });
  } else if (encoding.bias == 127) {
    transform(count, values, [=](Words codes) { return codes << spare_bits; });
  } else {
    transform(count, values, [f = SmallFloat(encoding)](Words codes) { return f.decode(codes); });
  }
}

inline void scale(const float* factors, int repeat, int64_t count, uint32_t* values) {
  if (repeat == 1) {
    for (int64_t i = 0; i < count; i += lanes) {
      store(values + i, load<Floats>(values + i) * load<Floats>(factors + i));
    }
    return;
  }
  for (int64_t i = 0; i < count; i += repeat) {
    const float factor = *factors++;
    transform(repeat, values + i, [=](Words words) { return as<Floats>(words) * factor; });
  }
}

/// The `index`-th vector of words that hold `PerWord` values of `Bits` bits each.
template <int PerWord, int Bits, bool Neighbours>
Words joined(const uint32_t* values, int shift, int64_t distance) {
  if constexpr (PerWord == 1) {
    return load<Words>(values) >> shift & static_cast<uint32_t>((1ULL << Bits) - 1);
  } else {
    const int64_t half = PerWord / 2 * (Neighbours ? lanes : distance);
    const Words a = joined<PerWord / 2, Bits, Neighbours>(values, shift, distance);
    const Words b = joined<PerWord / 2, Bits, Neighbours>(values + half, shift, distance);
    const Words low = Neighbours ? shuffle<EveryOther<0>>(a, b) : a;
    const Words high = Neighbours ? shuffle<EveryOther<1>>(a, b) : b;
    return low | high << (PerWord / 2 * Bits);
  }
}

template <int PerWord>
void join_by(const uint32_t* values, int shift, int64_t distance, int64_t count, uint32_t* to) {
  for (int64_t i = 0; i < count; i += lanes) {
    store(to + i, distance == 1
                      ? joined<PerWord, 32 / PerWord, true>(values + i * PerWord, shift, distance)
                      : joined<PerWord, 32 / PerWord, false>(values + i, shift, distance));
  }
}

inline void join(const uint32_t* values, int per_word, int shift, int64_t distance, int64_t count,
                 uint32_t* to) {
  const auto function = per_word == 1 ? join_by<1> : (per_word == 2 ? join_by<2> : join_by<4>);
  function(values, shift, distance, count, to);
}

template <class Code>
void interleave_rows(const Rows& from, int64_t lines, const Scatter& scatter) {
  constexpr int per_word = 4 / sizeof(Code);
  static constexpr uint8_t zeros[max_run * sizeof(Code)] = {};
  const Scatter to = scatter;
  const int64_t ahead = from.ahead;
  for (int word = 0; word < chunk_words; ++word) {
    const uint8_t* rows[per_word];
    for (int part = 0; part < per_word; ++part) {
      const int row = word * per_word + part;
      rows[part] = row < from.count ? from.data + row * from.stride : zeros;
    }
    uint32_t* panel = to.data + word * to.word_stride;
    for (int64_t line = 0, place = 0; line < lines; line += lanes, place += lanes) {
      if (place == to.width) {
        panel += to.panel_stride;
        place = 0;
      }
      Words words{};
#pragma GCC unroll 4
      for (int part = 0; part < per_word; ++part) {
        const uint8_t* codes = rows[part] + line * sizeof(Code);
        if (line * sizeof(Code) % 64 == 0) {
          __builtin_prefetch(codes + ahead, 0, 2);
        }
        words |= widen<Code>(codes) << (part * 8 * sizeof(Code));
      }
      store(panel + place, words);
    }
  }
}

inline void interleave(const Rows& from, int per_word, int64_t lines, const Scatter& to) {
  const auto function =
      per_word == 1 ? interleave_rows<uint32_t>
                    : (per_word == 2 ? interleave_rows<uint16_t> : interleave_rows<uint8_t>);
  function(from, lines, to);
}

template <int Side>
void transpose_squares(const uint32_t* from, int64_t from_stride, int64_t rows, int64_t cols,
                       uint32_t* to, int64_t to_stride) {
  constexpr int group = lanes / Side;
  for (int64_t col = 0; col < cols; col += Side) {
    for (int64_t row = 0; row < rows; row += Side) {
      Words square[Side];
#pragma GCC unroll 16
      for (int i = 0; i < Side; ++i) {
        square[i] = load<Words>(from + (row + i) * from_stride + col * group);
      }
      transpose_square(square);
#pragma GCC unroll 16
      for (int i = 0; i < Side; ++i) {
        if (col + i < cols) {
          store(to + (col + i) * to_stride + row * group, square[i]);
        }
      }
    }
  }
}

template <int Side = lanes>
void transpose(const uint32_t* from, int64_t from_stride, int64_t rows, int64_t cols, int group,
               uint32_t* to, int64_t to_stride) {
  if (group * Side == lanes) {
    transpose_squares<Side>(from, from_stride, rows, cols, to, to_stride);
  } else if constexpr (Side > 1) {
    transpose<Side / 2>(from, from_stride, rows, cols, group, to, to_stride);
  }
}

}  // namespace
}  // namespace gemmbench::host_gemm
