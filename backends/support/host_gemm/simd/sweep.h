#pragma once

// The inner kernel for a few lines times an operand that is contiguous across its lines, such as B
// in layout nn. Packing that operand would take as long as the product, so a few of its rows are
// read from end to end where they lie, and it is the sums that go in and out of registers.

#include <type_traits>

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

/// Some rows of the swept operand, as `Depth` words of each of `Lines` lines.
template <int PerWord, int Depth, int Lines>
class Patch {
 public:
  static constexpr int per_word = PerWord;
  static constexpr int code_bytes = 4 / per_word;
  static constexpr int vectors = Lines / lanes;
  static constexpr int rows = Depth * per_word;
  static constexpr int lines = Lines;
  static constexpr int row_bytes = lines * code_bytes;

  [[gnu::always_inline]] Patch(const uint8_t* row, int64_t stride, int64_t ahead) {
    using Code = std::conditional_t<per_word == 1, uint32_t,
                                    std::conditional_t<per_word == 2, uint16_t, uint8_t>>;
#pragma GCC unroll 16
    for (auto& word : words_) {
#pragma GCC unroll 4
      for (int part = 0; part < per_word; ++part, row += stride) {
        // Otherwise the compiler keeps an address for each row, and spills them.
        asm("" : "+r"(row));
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) {
          const int byte = v * lanes * code_bytes;
          if (byte % 64 == 0) {
            __builtin_prefetch(row + ahead + byte, 0, 2);
          }
          const Words codes = widen<Code>(row + byte);
          word[v] = part == 0 ? codes : word[v] | codes << (part * 8 * code_bytes);
        }
      }
    }
  }

 protected:
  Words words_[Depth][vectors];
};

/// A patch that fills half of the vector registers, and is a cache line wide if they allow.
template <class Math, int Vectors = Math::per_word == 4 ? 4 : 2,
          int Depth = (lanes == 16 ? 16 : 8) / Vectors>
class VectorPatch : public Patch<Math::per_word, Depth, Vectors * lanes> {
 public:
  using VectorPatch::Patch::Patch;

  /// Adds the products with every line of the strip to `sums`.
  [[gnu::always_inline]] void multiply(const Sweep& sweep, const uint32_t* strip,
                                       uint32_t* sums) const {
    constexpr int at_once = (lanes == 16 ? 8 : 4) / Vectors;
    int64_t left = sweep.strip_lines;
    for (; left >= at_once; left -= at_once) {
      multiply_lines<at_once>(sweep, strip, sums);
    }
    for (; left > 0; --left) {
      multiply_lines<1>(sweep, strip, sums);
    }
  }

 private:
  /// Moves `strip` and `sums` on by `Count` lines.
  template <int Count>
  [[gnu::always_inline]] void multiply_lines(const Sweep& sweep, const uint32_t*& strip,
                                             uint32_t*& sums) const {
    using Sum = typename Math::Sum;
    Sum held[Count][Vectors];
#pragma GCC unroll 8
    for (int i = 0; i < Count * Vectors; ++i) {
      held[i / Vectors][i % Vectors] =
          load<Sum>(sums + i / Vectors * sweep.sums_stride + i % Vectors * lanes);
    }
#pragma GCC unroll 32
    for (int i = 0; i < Depth * Count; ++i) {
      const Words word = broadcast<1>(strip + i % Count * sweep.strip_stride + i / Count);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        held[i % Count][v] =
            Math::add_products(held[i % Count][v], word, this->words_[i / Count][v]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < Count * Vectors; ++i) {
      store(sums + i / Vectors * sweep.sums_stride + i % Vectors * lanes,
            held[i / Vectors][i % Vectors]);
    }
    strip += Count * sweep.strip_stride;
    sums += Count * sweep.sums_stride;
  }
};

/// A patch that the operand ends in is filled up with zeros.
template <class P>
[[gnu::noinline]] void sweep_edge(const Sweep& sweep, int64_t row, int64_t line) {
  alignas(64) uint8_t padded[P::rows][P::row_bytes] = {};
  for (int64_t k = 0; k < smaller(P::rows, sweep.rows.count - row); ++k) {
    const uint8_t* from = sweep.rows.data + (row + k) * sweep.rows.stride + line * P::code_bytes;
    if (line + P::lines <= sweep.lines) {
      std::memcpy(padded[k], from, P::row_bytes);
    } else {
      std::memcpy(padded[k], from, (sweep.lines - line) * P::code_bytes);
    }
  }
  P(padded[0], P::row_bytes, 0).multiply(sweep, sweep.strip + row / P::per_word, sweep.sums + line);
}

template <class P>
void sweep_rows(const Sweep& given) {
  const Sweep sweep = given;
  const Rows& from = sweep.rows;
  const int64_t width = (sweep.lines + P::lines - 1) / P::lines * P::lines;
  // Prefetching runs this many lines ahead, and wraps around to the rows of later patches.
  constexpr int64_t lead = prefetch_bytes / (P::rows * P::code_bytes);
  const int64_t ahead = lead / width * P::rows * from.stride + lead % width * P::code_bytes;
  const int64_t wrapped = ahead + P::rows * from.stride - width * P::code_bytes;
  const int64_t wraps_at = width - lead % width;
  for (int64_t row = 0; row < from.count; row += P::rows) {
    const int64_t whole = row + P::rows <= from.count ? sweep.lines - P::lines : -1;
    int64_t line = 0;
    for (; line <= whole; line += P::lines) {
      const P patch(from.data + row * from.stride + line * P::code_bytes, from.stride,
                    line < wraps_at ? ahead : wrapped);
      patch.multiply(sweep, sweep.strip + row / P::per_word, sweep.sums + line);
    }
    for (; line < sweep.lines; line += P::lines) {
      sweep_edge<P>(given, row, line);
    }
  }
}

}  // namespace
}  // namespace gemmbench::host_gemm
