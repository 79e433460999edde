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

class Fetcher {
 public:
  Fetcher(const Upcoming& upcoming, int64_t lines)
      : left_(upcoming),
        run_(static_cast<const char*>(left_.data)),
        // More at once would wait for memory rather than work beside it.
        per_strip_(
            smaller(left_.runs * (left_.bytes / line_bytes + 1) * strip_lines / lines + 1, 64)) {}

  void next_strip() {
    for (int64_t i = 0; i < per_strip_ && left_.runs > 0; ++i) {
      __builtin_prefetch(run_ + done_, 0, 2);
      done_ += line_bytes;
      if (done_ >= left_.bytes) {
        done_ = 0;
        run_ += left_.stride;
        --left_.runs;
      }
    }
  }

 private:
  static constexpr int64_t line_bytes = 64;

  Upcoming left_;
  const char* run_;
  int64_t per_strip_;
  int64_t done_ = 0;
};

/// What sums start from. Arithmetic that adds a constant to the strip's elements gives too much by
/// its product of the panel with zeros.
template <class Math, int Vectors>
void find_starts(const GatherTile& tile, typename Math::Sum (&starts)[Vectors]) {
  for (int v = 0; v < Vectors; ++v) {
    typename Math::Sum excess = {};
    for (int64_t step = 0; Math::offsets_strip && step < tile.step_count; ++step) {
      excess = Math::add_products(excess, Words{},
                                  load<Words>(tile.panel + tile.steps[step].panel + v * lanes));
    }
    starts[v] = 0 - excess;
  }
}

template <class Math, int Vectors>
void multiply_gathered(const GatherTile& given) {
  const GatherTile tile = given;
  typename Math::Sum starts[Vectors];
  find_starts<Math>(tile, starts);
  Fetcher fetchers[] = {{tile.upcoming[0], tile.line_count}, {tile.upcoming[1], tile.line_count}};
  for (int64_t first = 0; first < tile.line_count; first += strip_lines) {
    const GatherLine* lines = tile.lines + first;
    const int64_t count = tile.line_count - first;
    const GatherReader<1> strip(tile.source, lines, count);
    for (int line = 0; tile.accumulates && line < smaller(strip_lines, count); ++line) {
      for (int word = 0; word < Vectors * lanes; word += chunk_words) {
        __builtin_prefetch(tile.sums + lines[line].sums + word, 1, 2);
      }
    }
    for (Fetcher& fetcher : fetchers) {
      fetcher.next_strip();
    }
    typename Math::Sum sums[strip_lines][Vectors];
#pragma GCC unroll 24
    for (int i = 0; i < strip_lines * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = starts[i % Vectors];
    }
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
constexpr GatherEngine make_gather_engine(const char* name, int signs = 0) {
  GatherEngine engine{name,
                      signs,
                      lanes,
                      max_vectors,
                      {multiply_gathered<Math, 1>, multiply_gathered<Math, 2>},
                      nullptr,
                      nullptr,
                      {}};
  if constexpr (max_vectors == 4) {
    engine.by_vectors[2] = multiply_gathered<Math, 3>;
    engine.by_vectors[3] = multiply_gathered<Math, 4>;
  }
  return engine;
}

}  // namespace
}  // namespace gemmbench::host_gemm
