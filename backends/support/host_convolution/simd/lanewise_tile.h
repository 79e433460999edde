#pragma once

// The inner loop for narrow groups, whose channels lie side by side in the lanes of a vector. Lane
// i of the strip meets the channels of its group, which are lanes i ^ r, for one r at a time.

#include "backends/support/host_convolution/simd/gather_tile.h"

namespace gemmbench::host_gemm {
namespace {

/// Steps between two rounds of prefetching.
constexpr int64_t steps_at_once = 16;

template <int Partner>
struct Exchange {
  static constexpr int at(int lane) { return lane ^ Partner; }
};

template <int Partner, class Value>
Value exchanged(Value value) {
  return shuffle<Exchange<Partner>>(value, value);
}

/// One strip of one vector of channels, with the partners from `First` on. For the filter's sums it
/// exchanges the panel's lanes as it reads them. Otherwise the panel has a vector for each partner,
/// and only the finished sums are exchanged.
template <class Math, bool ForWeights, int First, int... Partner>
[[gnu::always_inline]] inline void multiply_partners(const GatherTile& tile, int64_t first_line,
                                                     int64_t lane, Fetcher (&fetchers)[2],
                                                     std::integer_sequence<int, Partner...> /*r*/) {
  using Sum = typename Math::Sum;
  const GatherLine* lines = tile.lines + first_line;
  const int64_t count = tile.line_count - first_line;
  const int64_t pitch = tile.partner_pitch;
  const GatherReader<lanes> strip(tile.source + lane, lines, count);
  Sum sums[strip_lines][sizeof...(Partner)] = {};
  for (int64_t done = 0; done < tile.step_count; done += steps_at_once) {
    fetchers[0].next_strip();
    fetchers[1].next_strip();
    const GatherStep* end = tile.steps + smaller(done + steps_at_once, tile.step_count);
#pragma GCC unroll 1
    for (const GatherStep* step = tile.steps + done; step != end; ++step) {
      const uint32_t* panel = tile.panel + lane + step->panel;
      const Words words[] = {(ForWeights ? exchanged<First + Partner>(load<Words>(panel))
                                         : load<Words>(panel + (First + Partner) * pitch))...};
      multiply_step<Math>(strip, step->source, reinterpret_cast<const uint32_t*>(words), sums);
    }
  }
#pragma GCC unroll 8
  for (int line = 0; line < strip_lines; ++line) {
    if (line >= count) {
      break;
    }
    uint32_t* to = tile.sums + lane + lines[line].sums;
    if constexpr (ForWeights) {
      (write_sums<1, 1, Sum>({sums[line][Partner]}, tile.accumulates,
                             to + (First + Partner) * pitch),
       ...);
    } else {
      write_sums<1, 1, Sum>({(exchanged<First + Partner>(sums[line][Partner]) + ...)},
                            tile.accumulates || First > 0, to);
    }
  }
}

/// As many partners at a time as there are registers for.
template <class Math, bool ForWeights, int Group, int... Round>
void multiply_rounds(const GatherTile& given, std::integer_sequence<int, Round...> /*rounds*/) {
  constexpr int rounds = sizeof...(Round);
  constexpr std::make_integer_sequence<int, Group / rounds> partners;
  const GatherTile tile = given;
  const int64_t turns = tile.vectors * rounds * (tile.step_count / steps_at_once + 1);
  Fetcher fetchers[] = {{tile.upcoming[0], turns * tile.line_count},
                        {tile.upcoming[1], turns * tile.line_count}};
  for (int64_t lane = 0; lane < tile.vectors * lanes; lane += lanes) {
    for (int64_t line = 0; line < tile.line_count; line += strip_lines) {
      (multiply_partners<Math, ForWeights, Round * Group / rounds>(tile, line, lane, fetchers,
                                                                   partners),
       ...);
    }
  }
}

/// Neighbouring pixels of a depthwise convolution, which share all but one of the vectors that a
/// row of `Taps` meets.
template <class Math, int Taps>
[[gnu::always_inline]] inline void multiply_window(const GatherTile& tile, const GatherLine* lines,
                                                   int64_t lane) {
  const int64_t pitch = lines[1].source - lines[0].source;
  typename Math::Sum sums[window_lines] = {};
#pragma GCC unroll 1
  for (const GatherStep* row = tile.steps; row != tile.steps + tile.step_count; row += Taps) {
    Words taps[Taps];
#pragma GCC unroll 8
    for (int tap = 0; tap < Taps; ++tap) {
      taps[tap] = load<Words>(tile.panel + lane + row[tap].panel);
    }
    const uint32_t* source = tile.source + lane + lines->source + row->source;
#pragma GCC unroll 16
    for (int place = 0; place < window_lines + Taps - 1; ++place, source += pitch) {
      auto words = load<Words>(source);
      make_opaque(words);
#pragma GCC unroll 8
      for (int line = 0; line < window_lines; ++line) {
        if (place >= line && place - line < Taps) {
          sums[line] = Math::add_products(sums[line], words, taps[place - line]);
        }
      }
    }
  }
#pragma GCC unroll 8
  for (int line = 0; line < window_lines; ++line) {
    store(tile.sums + lane + lines[line].sums, sums[line]);
  }
}

/// The last window of a row overlaps the one before.
template <class Math, int Taps>
void multiply_windows(const GatherTile& given) {
  const GatherTile tile = given;
  const int64_t turns = tile.vectors * tile.line_count * strip_lines / window_lines;
  Fetcher fetchers[] = {{tile.upcoming[0], turns}, {tile.upcoming[1], turns}};
  for (int64_t lane = 0; lane < tile.vectors * lanes; lane += lanes) {
    for (int64_t row = 0; row < tile.line_count; row += tile.row_lines) {
      for (int64_t line = 0; line < tile.row_lines; line += window_lines) {
        fetchers[0].next_strip();
        fetchers[1].next_strip();
        multiply_window<Math, Taps>(
            tile, tile.lines + row + smaller(line, tile.row_lines - window_lines), lane);
      }
    }
  }
}

template <class Math, bool ForWeights, int Group = 1>
void multiply_lanewise(const GatherTile& tile) {
  if (tile.group_channels == Group) {
    constexpr int rounds = (Group + max_vectors - 1) / max_vectors;
    multiply_rounds<Math, ForWeights, Group>(tile, std::make_integer_sequence<int, rounds>{});
  } else if constexpr (Group < lanes) {
    multiply_lanewise<Math, ForWeights, 2 * Group>(tile);
  }
}

/// For arithmetic with one element in a word.
template <class Math>
constexpr GatherEngine make_lanewise_engine(const char* name) {
  GatherEngine engine = make_gather_engine<Math>(name);
  engine.lanewise = multiply_lanewise<Math, false>;
  engine.lanewise_weights = multiply_lanewise<Math, true>;
  engine.by_window[0] = multiply_windows<Math, 3>;
  engine.by_window[1] = multiply_windows<Math, 5>;
  engine.by_window[2] = multiply_windows<Math, 7>;
  return engine;
}

}  // namespace
}  // namespace gemmbench::host_gemm
