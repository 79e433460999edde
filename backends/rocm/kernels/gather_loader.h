#pragma once

#include "convolution.h"
#include "lds_tile.h"

/// How an operand's elements lie next to each other in memory.
struct Grain {
  bool along_k;  ///< or else along its lines
  int run;       ///< this many are contiguous, and are all in the padding or all outside it
};

/// Loads from the padding read this, so that they need neither a branch nor a mask.
__attribute__((device, aligned(16))) u8 zeros[16] = {};

/// A loader for BlockProduct that takes A or B of an ImplicitGemm straight from its tensor.
///
/// The threads form a grid over the tile, so each pairs a few lines, whose places it keeps, with a
/// few steps, whose places it finds once in a fetch. Lines past the last repeat it.
template <class Gemm, bool is_a, Grain grain, class Tile, int threads>
class GatherLoader {
 public:
  INLINE GatherLoader(const Gemm& gemm, const u8* tensor, u32 first_line)
      : gemm_(gemm), tensor_(tensor) {
#pragma unroll
    for (int i = 0; i < share_wide; ++i) {
      const u32 line = least(first_line + line_of(i), (is_a ? gemm.m : gemm.n) - piece_lines);
      lines_[i] = is_a ? gemm.a_line(line) : gemm.b_line(line);
    }
  }

  INLINE void fetch(int k) {
#pragma unroll
    for (int j = 0; j < share_deep; ++j) {
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        const u32 at = k + k_of(j) + load;
        const Place step = is_a ? gemm_.a_step(at) : gemm_.b_step(at);
#pragma unroll
        for (int i = 0; i < share_wide; ++i) {
          const Place& line = lines_[i];
          const bool inside = is_a ? gemm_.a_inside(line, step) : gemm_.b_inside(line, step);
          const u8* element = tensor_ + u64(line.offset + step.offset) * bytes;
          codes_[i][j][load] = Load::load(inside & (at < gemm_.k) ? element : zeros);
        }
      }
    }
  }

  INLINE void commit(Tile tile) const {
#pragma unroll
    for (int j = 0; j < share_deep; ++j) {
#pragma unroll
      for (int i = 0; i < share_wide; ++i) {
        if (fills_evenly || (line_of(i) < Tile::lines && k_of(j) < Tile::depth)) {
#pragma unroll
          for (int line = 0; line < piece_lines; ++line) {
            tile.write(line_of(i) + line, k_of(j), row(codes_[i][j], line));
          }
        }
      }
    }
  }

 private:
  static constexpr int bytes = Tile::bits / 8;
  static constexpr int piece_lines = grain.along_k ? 1 : grain.run;
  /// Across the grain, a piece is as deep as still leaves some for every thread.
  static constexpr int piece_depth =
      grain.along_k
          ? grain.run
          : least(1 << (31 -
                        __builtin_clz(most(Tile::lines * Tile::depth / (threads * grain.run), 1))),
                  Tile::codes_per_chunk);
  static constexpr int loads = grain.along_k ? 1 : piece_depth;
  static constexpr int pieces_wide = Tile::lines / piece_lines;
  static constexpr int pieces_deep = Tile::depth / piece_depth;

  /// Neighbouring threads take pieces that are neighbours in memory.
  static constexpr int neighbours =
      least(grain.along_k ? pieces_deep : pieces_wide & -pieces_wide, wave_size);
  static constexpr int threads_wide = grain.along_k ? threads / neighbours : neighbours;
  static constexpr int threads_deep = threads / threads_wide;
  static constexpr int share_wide = (pieces_wide + threads_wide - 1) / threads_wide;
  static constexpr int share_deep = (pieces_deep + threads_deep - 1) / threads_deep;
  static constexpr bool fills_evenly =
      pieces_wide % threads_wide == 0 && pieces_deep % threads_deep == 0;

  using Load = Bits<grain.run * bytes>;
  using Row = Bits<piece_depth * bytes>;

  static INLINE u32 neighbour() { return thread_index() % neighbours; }

  /// Where a whole wave shares this, it finds its places in the scalar unit.
  static INLINE u32 neighbourhood() {
    return neighbours == wave_size ? wave_index() : thread_index() / neighbours;
  }

  static INLINE u32 line_of(int i) {
    return ((grain.along_k ? neighbourhood() : neighbour()) + i * threads_wide) * piece_lines;
  }

  static INLINE u32 k_of(int j) {
    return ((grain.along_k ? neighbour() : neighbourhood()) + j * threads_deep) * piece_depth;
  }

  static INLINE Row row(const Load (&piece)[loads], int line) {
    Row row = {};
    if constexpr (grain.along_k) {
      row = piece[0];
    } else {
#pragma unroll
      for (int at = 0; at < piece_depth; ++at) {
        row.set_field(at * Tile::bits, Tile::bits, piece[at].field(line * Tile::bits, Tile::bits));
      }
    }
    return row;
  }

  const Gemm& gemm_;
  const u8* tensor_;
  Place lines_[share_wide];
  Load codes_[share_wide][share_deep][loads];
};
