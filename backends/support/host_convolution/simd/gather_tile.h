#pragma once

#include "backends/support/host_convolution/gather_engine.h"
#include "backends/support/host_gemm/simd/arithmetic.h"
#include "backends/support/host_gemm/simd/tile.h"

namespace gemmbench::host_gemm {
namespace {

/// Reads a strip whose lines start anywhere. A short strip repeats its last line.
template <int Group>
class GatherReader {
 public:
  GatherReader(const uint32_t* source, const GatherLine* lines, int64_t count) {
#pragma GCC unroll 8
    for (int line = 0; line < strip_lines; ++line) {
      starts_[line] = source + lines[smaller(line, count - 1)].source;
      // Otherwise g++ keeps only the offsets, and adds the source to each at every step.
      asm("" : "+r"(starts_[line]));
    }
  }

  Words read(int64_t line, int64_t offset) const {
    return broadcast<Group>(starts_[line] + offset);
  }

 private:
  const uint32_t* starts_[strip_lines];
};

template <class Math, int Vectors, int Group = 1>
void multiply_gathered(const GatherTile& given) {
  const GatherTile tile = given;
  for (int64_t first = 0; first < tile.line_count; first += strip_lines) {
    const GatherLine* lines = tile.lines + first;
    const int64_t count = tile.line_count - first;
    const GatherReader<Group> strip(tile.source, lines, count);
    for (int line = 0; tile.accumulates && line < smaller(strip_lines, count); ++line) {
      for (int word = 0; word < Vectors * lanes; word += chunk_words) {
        __builtin_prefetch(tile.sums + lines[line].sums + word, 1, 2);
      }
    }
    typename Math::Sum sums[strip_lines][Vectors] = {};
#pragma GCC unroll 1
    for (const GatherStep* step = tile.steps; step != tile.steps + tile.step_count; ++step) {
      multiply_step<Math>(strip, step->source, tile.panel + step->panel, sums);
    }
#pragma GCC unroll 8
    for (int line = 0; line < strip_lines; ++line) {
      if (line < count) {
        write_sums<1>(sums[line], tile.accumulates, tile.sums + lines[line].sums);
      }
    }
  }
}

template <class Math>
constexpr GatherEngine make_gather_engine(const char* name) {
  GatherEngine engine{
      name, lanes, max_vectors, {multiply_gathered<Math, 1>, multiply_gathered<Math, 2>}, nullptr};
  if constexpr (max_vectors == 4) {
    engine.by_vectors[2] = multiply_gathered<Math, 3>;
    engine.by_vectors[3] = multiply_gathered<Math, 4>;
  }
  if constexpr (Math::per_word == 1) {
    engine.lanewise = multiply_gathered<Math, 1, lanes>;
  }
  return engine;
}

}  // namespace
}  // namespace gemmbench::host_gemm
