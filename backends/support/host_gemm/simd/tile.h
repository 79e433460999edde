#pragma once

// The inner kernel, for every arithmetic and panel shape.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

// The sums of a tile fill three quarters of the registers: 24 of AVX-512's 32, or 12 of 16.
constexpr int strip_lines = 6;
constexpr int max_vectors = lanes == 16 ? 4 : 2;

/// Reads a strip that already consists of words, and repeats `Group` of them across a vector.
template <int Group>
class WordReader {
 public:
  explicit WordReader(const Lines& lines) : data_(lines.data), stride_(lines.stride) {}

  Words read(int64_t line, int64_t index) const {
    return broadcast<Group>(data_ + line * stride_ + index * Group * 4);
  }

 private:
  const uint8_t* data_;
  int64_t stride_;
};

/// The same for the last group of each line, of which only `bytes` bytes may be read.
template <int Group>
class EndReader {
 public:
  EndReader(const Lines& lines, int64_t bytes) : lines_(lines), bytes_(bytes) {}

  Words read(int64_t line, int64_t index) const {
    const Words first = load_first(lines_.data + line * lines_.stride + index * Group * 4, bytes_);
    return shuffle<EndReader>(first, first);
  }
  static constexpr int at(int lane) { return lane % Group; }

 private:
  const Lines& lines_;
  int64_t bytes_;
};

/// Asks for the memory that later chunks or strips will need.
class Prefetcher {
 public:
  explicit Prefetcher(const Tile& tile) : ahead_(tile.ahead) {}

  void next_chunk() {
#pragma GCC unroll 8
    for (int line = 0; line < strip_lines; ++line) {
      __builtin_prefetch(ahead_.data + line * ahead_.stride, 0, 2);
    }
    ahead_.data += ahead_.step + (--ahead_.jump_after == 0 ? ahead_.jump : 0);
  }

 private:
  Ahead ahead_;
};

/// Adds up the lanes in each `Group` neighbouring words, and writes the results.
template <int Group, int Vectors, class Sum>
[[gnu::always_inline]] inline void write_sums(const Sum (&sums)[Vectors], bool accumulates,
                                              uint32_t* to) {
  if constexpr (Group == lane_words<Sum>) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      store(to + v * lanes, accumulates ? sums[v] + load<Sum>(to + v * lanes) : sums[v]);
    }
  } else {
    Sum halved[(Vectors + 1) / 2];
#pragma GCC unroll 2
    for (int v = 0; v < Vectors; v += 2) {
      halved[v / 2] = add_pairs(sums[v], v + 1 < Vectors ? sums[v + 1] : Sum{});
    }
    write_sums<Group / 2>(halved, accumulates, to);
  }
}

template <int Group, int Vectors, class Sum>
[[gnu::always_inline]] inline void write_tile(const Sum (&sums)[strip_lines][Vectors],
                                              const Tile& tile) {
  uint32_t* to = tile.sums;
  const int64_t stride = tile.sums_stride;
  const bool accumulates = tile.accumulates;
#pragma GCC unroll 8
  for (int line = 0; line < strip_lines; ++line) {
    write_sums<Group>(sums[line], accumulates, to + line * stride);
  }
}

template <int Group>
struct FirstOfGroup {
  static constexpr int at(int lane) { return lane % Group == 0 ? lane / Group : lanes; }
};

/// Starts the first lane of each line's group from minus its offset.
template <int Group, int Vectors>
[[gnu::always_inline]] inline void start_from_offsets(const uint32_t* offsets,
                                                      Words (&sums)[strip_lines][Vectors]) {
#pragma GCC unroll 4
  for (int v = 0; v < Vectors; ++v) {
    const Words start =
        -shuffle<FirstOfGroup<Group>>(load<Words>(offsets + v * lanes / Group), Words{});
#pragma GCC unroll 8
    for (auto& line_sums : sums) {
      line_sums[v] = start;
    }
  }
}

/// Asks early for the sums that the end of a kernel needs: they may have left L2.
template <int Width>
void prefetch_sums(const Tile& tile) {
  for (int line = 0; line < strip_lines; ++line) {
    for (int word = 0; word < Width; word += chunk_words) {
      __builtin_prefetch(tile.sums + line * tile.sums_stride + word, 1, 2);
    }
  }
}

/// One step along K: the `index`-th read of each line of the strip, times a step of the panel.
template <class Math, int Vectors, class Strip>
[[gnu::always_inline]] inline void multiply_step(const Strip& strip, int64_t index,
                                                 const uint32_t* panel,
                                                 typename Math::Sum (&sums)[strip_lines][Vectors]) {
  Words packed[Vectors];
#pragma GCC unroll 4
  for (int v = 0; v < Vectors; ++v) {
    packed[v] = load<Words>(panel + v * lanes);
  }
#pragma GCC unroll 8
  for (int line = 0; line < strip_lines; ++line) {
    const Words words = strip.read(line, index);
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      sums[line][v] = Math::add_products(sums[line][v], words, packed[v]);
    }
  }
}

template <class Math, int Group, int Vectors>
void multiply_tile(const Tile& tile) {
  constexpr int steps_per_chunk = chunk_words / Group;
  const WordReader<Group> strip(tile.strip);
  Prefetcher prefetcher(tile);
  prefetch_sums<Vectors * lanes / Group * lane_words<typename Math::Sum>>(tile);
  typename Math::Sum sums[strip_lines][Vectors] = {};
  if constexpr (Math::offsets_strip) {
    if (tile.offsets != nullptr) {
      start_from_offsets<Group>(tile.offsets, sums);
    }
  }
  const uint32_t* panel = tile.panel;
  const uint64_t bytes = tile.chunks * chunk_words * 4 - tile.spare_bytes;
  const int64_t steps = bytes / (Group * 4);
#pragma GCC unroll 1
  for (int64_t step = 0; step < steps; ++step) {
    if (step % steps_per_chunk == 0) {
      prefetcher.next_chunk();
    }
    multiply_step<Math>(strip, step, panel, sums);
    panel += Vectors * lanes;
  }
  if (const int64_t rest = bytes % (Group * 4); rest > 0) {
    multiply_step<Math>(EndReader<Group>(tile.strip, rest), steps, panel, sums);
  }
  write_tile<Group>(sums, tile);
}

}  // namespace
}  // namespace gemmbench::host_gemm
