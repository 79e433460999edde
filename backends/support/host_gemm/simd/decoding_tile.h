#pragma once

// The inner kernel for a strip of stored codes and a panel of so few lines that each decoded vector
// is used straight from its register.

#include "backends/support/host_gemm/simd/readers.h"
#include "backends/support/host_gemm/simd/tile.h"

namespace gemmbench::host_gemm {
namespace {

/// `Ahead` is given by the chunk, whose codes are less than a cache line. This asks once for each
/// cache line of the `Bytes` bytes that hold `Chunks` chunks.
template <int Chunks, int Bytes>
class CodePrefetcher {
 public:
  explicit CodePrefetcher(const Tile& tile)
      : next_(tile.ahead.data), stride_(tile.ahead.stride), step_(tile.ahead.step * Chunks) {
    const bool in_order = tile.ahead.step > tile.ahead.stride;
    stride_ *= in_order ? Chunks : 1;
  }

  [[gnu::always_inline]] void next() {
    const uint8_t* later = next_;
#pragma GCC unroll 8
    for (int line = 0; line < strip_lines; ++line, later += stride_) {
      asm("" : "+r"(later));
#pragma GCC unroll 2
      for (int byte = 0; byte < Bytes; byte += 64) {
        __builtin_prefetch(later + byte, 0, 2);
      }
    }
    next_ += step_;
  }

 private:
  const uint8_t* next_;
  int64_t stride_;
  int64_t step_;
};

/// Adds `Count` vectors of each line, from the `first` of a batch on.
template <class Math, int Count, int Vectors, class Strip>
[[gnu::always_inline]] inline void add_decoded(Strip strip, int64_t first, const uint32_t* panel,
                                               typename Math::Sum (&sums)[strip_lines][Vectors]) {
  panel += first * Vectors * lanes;
#pragma GCC unroll 8
  for (int line = 0; line < strip_lines; ++line, strip.move(1, 0)) {
    if constexpr (Vectors > 2) {
      // Reading the panel again is cheaper than spilling sums to hold it.
      asm volatile("" : "+r"(panel));
    }
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      const Words words = strip.read(first + i);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        const auto packed = load<Words>(panel + (i * Vectors + v) * lanes);
        sums[line][v] = Math::add_products(sums[line][v], words, packed);
      }
    }
  }
}

template <class Math, int Vectors, class Strip>
void decode_and_multiply(const Tile& tile) {
  Strip strip(tile.strip);
  prefetch_sums<Vectors>(tile);
  typename Math::Sum sums[strip_lines][Vectors] = {};
  const uint32_t* panel = tile.panel;
  CodePrefetcher<batch_vectors * lanes / chunk_words, Strip::batch_bytes> prefetcher(tile);
  int64_t left = tile.chunks * (chunk_words / lanes);
  for (; left >= batch_vectors; left -= batch_vectors) {
    prefetcher.next();
    add_decoded<Math, batch_vectors>(strip, 0, panel, sums);
    strip.move(0, 1);
    panel += batch_vectors * Vectors * lanes;
  }
#pragma GCC unroll 1
  for (int64_t index = 0; index < left; ++index) {
    add_decoded<Math, 1>(strip, index, panel, sums);
  }
  write_tile<lanes>(sums, tile);
}

/// Writes `count` vectors, or a batch if that is less.
template <class Strip>
[[gnu::always_inline]] inline void decode_batch(const Strip& strip, int64_t count, uint32_t* to) {
  if (count >= batch_vectors) {
#pragma GCC unroll 4
    for (int index = 0; index < batch_vectors; ++index) {
      store(to + index * lanes, strip.read(index));
    }
    return;
  }
#pragma GCC unroll 1
  for (int64_t index = 0; index < count; ++index) {
    store(to + index * lanes, strip.read(index));
  }
}

template <class Strip>
void decode_lines(const Lines& from, int64_t lines, int64_t chunks, uint32_t* to,
                  int64_t to_stride) {
  Strip first(from);
  const int64_t vectors = chunks * (chunk_words / lanes);
  for (int64_t line = 0; line < lines; ++line, first.move(1, 0)) {
    Strip strip = first;
    for (int64_t index = 0; index < vectors; index += batch_vectors, strip.move(0, 1)) {
      decode_batch(strip, vectors - index, to + line * to_stride + index * lanes);
    }
  }
}

}  // namespace
}  // namespace gemmbench::host_gemm
