#pragma once

// The inner kernel for AMX, whose eight registers each hold 16 rows of a chunk. A strip's lines are
// rows as they lie, and so are the steps of a panel whose group is 1.
//
// `Unit` issues the instructions, so that tests can run this code on a model of them.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/make_engine.h"

namespace gemmbench::host_gemm {
namespace {
namespace amx {

constexpr int rows = 16;
constexpr int strip_lines = 2 * rows;
constexpr int chunk_bytes = chunk_words * 4;

// Registers 0 to 3 hold sums: 2 * (half of the strip) + (half of the panel).
constexpr int strip_register = 4;
constexpr int panel_register = 6;

/// The sums of `StripHalves` times 16 lines of a strip and `Halves` times 16 lines of a panel,
/// while they are in registers.
template <class Unit, int Halves, int StripHalves = 2>
class Product {
 public:
  explicit Product(const Tile& tile)
      : sums_(tile.sums),
        stride_(tile.sums_stride),
        panel_(tile.panel),
        ahead_(tile.ahead),
        output_(tile.output),
        claims_((output_.count + tile.chunks - 1) / tile.chunks) {
    for_each_sum([&]<int Number> {
      if (tile.accumulates) {
        Unit::template load<Number>(sums_of(Number), stride_ * 4);
      } else {
        Unit::template zero<Number>();
      }
    });
  }

  [[gnu::always_inline]] void add_chunk(const void* strip, int64_t stride) {
    constexpr int step_bytes = Halves * chunk_bytes;
    Unit::template load<panel_register>(panel_, step_bytes);
    Unit::template load<strip_register>(strip, stride);
    Unit::template multiply<0, strip_register, panel_register>();
    if constexpr (StripHalves == 2) {
      Unit::template load<strip_register + 1>(static_cast<const uint8_t*>(strip) + rows * stride,
                                              stride);
      Unit::template multiply<2, strip_register + 1, panel_register>();
    }
    if constexpr (Halves == 2) {
      Unit::template load<panel_register + 1>(panel_ + rows, step_bytes);
      Unit::template multiply<1, strip_register, panel_register + 1>();
    }
    if constexpr (Halves == 2 && StripHalves == 2) {
      Unit::template multiply<3, strip_register + 1, panel_register + 1>();
    }
    panel_ += Halves * rows * chunk_words;
    claim_output();
    prefetch_operands();
  }

  void finish() const {
    for_each_sum([&]<int Number> { Unit::template store<Number>(sums_of(Number), stride_ * 4); });
  }

 private:
  uint32_t* sums_of(int number) const { return sums_ + (number / 2 * stride_ + number % 2) * rows; }

  template <int Number = 0, class Action>
  static void for_each_sum(Action action) {
    if constexpr (Number / 2 < StripHalves) {
      action.template operator()<Number>();
      for_each_sum<Number + 3 - Halves>(action);
    }
  }

  /// Storing a register waits for each of its rows in turn, unless the core owns them already.
  [[gnu::always_inline]] void claim_output() {
    for (int64_t run = smaller(claims_, output_.count); run > 0; --run, --output_.count) {
      // A run is at most two cache lines long, but need not start where one does.
      __builtin_prefetch(output_.data, 1);
      __builtin_prefetch(output_.data + output_.bytes / 2, 1);
      __builtin_prefetch(output_.data + output_.bytes - 1, 1);
      output_.data += output_.stride;
    }
  }

  [[gnu::always_inline]] void prefetch_operands() {
    // Registers are not renamed, so a load from L2 would hold up the products behind it.
#pragma GCC unroll 32
    for (int line = 0; line < Halves * rows; ++line) {
      __builtin_prefetch(panel_ + (Halves * rows + line) * chunk_words);
    }
    for (int64_t line = 0; line < ahead_.lines; ++line) {
      if (ahead_.into_l1) {
        __builtin_prefetch(ahead_.data + line * ahead_.stride);
      } else {
        __builtin_prefetch(ahead_.data + line * ahead_.stride, 0, 2);
      }
    }
    ahead_.data += ahead_.step + (--ahead_.jump_after == 0 ? ahead_.jump : 0);
  }

  uint32_t* sums_;
  int64_t stride_;
  const uint32_t* panel_;
  Ahead ahead_;
  Runs output_;
  int64_t claims_;  ///< runs of it with each chunk
};

template <class Unit, int Halves, int StripHalves = 2>
void multiply(const Tile& tile) {
  if (StripHalves == 2 && tile.spare_lines >= rows) {
    multiply<Unit, Halves, 1>(tile);
    return;
  }
  Product<Unit, Halves, StripHalves> product(tile);
  const uint8_t* strip = tile.strip.data;
  const int64_t stride = tile.strip.stride;
  for (int64_t left = tile.chunks; left > 0; --left, strip += chunk_bytes) {
    product.add_chunk(strip, stride);
  }
  product.finish();
}

/// The vector units decode one batch of chunks into L1 while AMX multiplies the batch before.
template <class Unit, int Halves, class Strip>
void decode_and_multiply(const Tile& tile) {
  constexpr int batch_words = batch_vectors * lanes;
  constexpr int batch = batch_words / chunk_words;
  constexpr int share = strip_lines / batch;
  // An odd number of chunks to a line spreads the rows of a register over the sets of the cache.
  constexpr int stride = 2 * batch_words + chunk_words;
  alignas(64) uint32_t decoded[strip_lines * stride];
  Strip strip(tile.strip);
  Product<Unit, Halves> product(tile);
  const int64_t chunks = tile.chunks;
  for (int64_t chunk = -batch; chunk < chunks; ++chunk) {
    if (chunk >= 0) {
      product.add_chunk(decoded + chunk % (2 * batch) * chunk_words, stride * 4);
    }
    const int64_t place = chunk & (batch - 1);
    const int64_t next = chunk - place + batch;
    uint32_t* to = decoded + place * share * stride + next % (2 * batch) * chunk_words;
    for (int line = 0; line < share; ++line, to += stride, strip.move(1, 0)) {
      decode_batch(strip, (chunks - next) * (chunk_words / lanes), to);
    }
    if (place == batch - 1) {
      strip.move(-strip_lines, 1);
    }
  }
  product.finish();
}

/// A patch for sweeps: a chunk of a cache line's worth of lines.
template <class Unit, int PerWord>
class TilePatch : public Patch<PerWord, chunk_words, rows * PerWord> {
 public:
  using TilePatch::Patch::Patch;

  /// Takes the strip 16 lines at a time, so rows of sums past its last line get garbage.
  void multiply(const Sweep& sweep, const uint32_t* strip, uint32_t* sums) const {
    for (int64_t line = 0; line < sweep.strip_lines; line += rows) {
      Unit::template load<strip_register>(strip + line * sweep.strip_stride,
                                          sweep.strip_stride * 4);
      add_square<0>(sums + line * sweep.sums_stride, sweep.sums_stride);
    }
  }

 private:
  template <int Number>
  void add_square(uint32_t* sums, int64_t stride) const {
    constexpr int panel = panel_register + Number % 2;
    Unit::template load<Number>(sums + Number * rows, stride * 4);
    Unit::template load<panel>(&this->words_[0][Number * rows / lanes], sizeof this->words_[0]);
    Unit::template multiply<Number, strip_register, panel>();
    if constexpr (Number + 1 < PerWord) {
      add_square<Number + 1>(sums, stride);
    }
    Unit::template store<Number>(sums + Number * rows, stride * 4);
  }
};

template <class Unit, int PerWord>
double spin(int64_t rounds) {
  // One of these rounds takes as long as several of the vector units'.
  rounds /= 4;
  Unit::enter();
  for (int64_t round = 0; round < rounds; ++round) {
    Unit::template multiply<0, strip_register, panel_register>();
    Unit::template multiply<1, strip_register, panel_register + 1>();
    Unit::template multiply<2, strip_register + 1, panel_register>();
    Unit::template multiply<3, strip_register + 1, panel_register + 1>();
  }
  // Storing waits for the products.
  alignas(64) uint32_t sums[rows][chunk_words];
  Unit::template store<3>(sums[0], chunk_bytes);
  Unit::leave();
  return 2.0 * rounds * 4 * rows * rows * chunk_words * PerWord;
}

template <class Unit>
constexpr PanelShape shapes[] = {{rows, 1, multiply<Unit, 1>}, {2 * rows, 1, multiply<Unit, 2>}};

template <class Unit, class... Readers>
constexpr Decoder decoders[sizeof...(Readers) + 1] = {
    {Readers::stored,
     Readers::table,
     decode_lines<Readers>,
     decode_lines<Readers>,
     {decode_and_multiply<Unit, 1, Readers>, decode_and_multiply<Unit, 2, Readers>}}...};

template <class Unit, Word Kind, class... Readers>
constexpr Engine make_engine(const char* name) {
  constexpr int per_word = Kind == Word::bf16 ? 2 : 4;
  return {.name = name,
          .word = Kind,
          .chunk_length = chunk_words * per_word,
          .chunk_size = chunk_words,
          .strip_lines = strip_lines,
          .offsets_strip = false,
          .shapes = shapes<Unit>,
          .shape_count = 2,
          .decoders = decoders<Unit, Readers...>,
          .decoder_count = sizeof...(Readers),
          .spin = spin<Unit, per_word>,
          .sweep = sweep_rows<TilePatch<Unit, per_word>>,
          .enter = Unit::enter,
          .leave = Unit::leave};
}

}  // namespace amx
}  // namespace
}  // namespace gemmbench::host_gemm
