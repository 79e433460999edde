#pragma once

#include "lds_tile.h"
#include "matrix_core.h"

struct Tiling {
  int m, n, k;           ///< what a workgroup multiplies in one step
  int waves_m, waves_n;  ///< how its waves share that
  int side;              ///< of the matrix instruction: 16 or 32
  /// 1: load, then multiply. 2: the next step is loaded into registers during the multiply.
  /// 3: and LDS is held twice, which saves one of a step's two barriers.
  int stages;
};

/// A workgroup's block of a product whose operands are in `a_format` and `b_format` once in LDS.
///
/// Where the operands come from is up to two loaders, which every thread has:
///
///     void fetch(int k);       // starts loading its share of the step that begins at k
///     void commit(Tile tile);  // writes that share to LDS, with zeros past the end of K
template <int a_format, int b_format, Tiling tiling>
class BlockProduct {
  using Core = MatrixCore<a_format, b_format, tiling.side, tiling.k>;

 public:
  using Sum = typename Core::Sum;
  using TileA = LdsTile<a_format, tiling.m, tiling.k, Core::takes_scales>;
  using TileB = LdsTile<b_format, tiling.n, tiling.k, Core::takes_scales>;
  static constexpr int threads = tiling.waves_m * tiling.waves_n * wave_size;
  static constexpr int step_bytes = TileA::bytes + TileB::bytes;
  static constexpr int lds_bytes = most(step_bytes * (tiling.stages == 3 ? 2 : 1),
                                        tiling.waves_m* tiling.side* tiling.n * sizeof(Sum));

  INLINE explicit BlockProduct(u8* lds) : lds_(lds) {}

  template <class LoaderA, class LoaderB>
  INLINE void accumulate(LoaderA& a, LoaderB& b, int k_begin, int k_end) {
    if (tiling.stages > 1 && k_begin < k_end) {
      a.fetch(k_begin);
      b.fetch(k_begin);
    }
    u32 buffer = 0;
#pragma nounroll
    for (int k = k_begin; k < k_end; k += tiling.k) {
      if (tiling.stages == 1) {
        a.fetch(k);
        b.fetch(k);
      }
      const TileA tile_a{lds_ + buffer};
      const TileB tile_b{lds_ + buffer + TileA::bytes};
      a.commit(tile_a);
      b.commit(tile_b);
      if (tiling.stages > 1 && k + tiling.k < k_end) {
        a.fetch(k + tiling.k);
        b.fetch(k + tiling.k);
      }
      workgroup_barrier();
      multiply(tile_a, tile_b);
      if (tiling.stages == 3) {
        buffer = step_bytes - buffer;
      } else {
        workgroup_barrier();
      }
    }
  }

  /// Calls `take(row, column, sum)` for the block's first `rows` x `columns`. The sums pass through
  /// LDS, so that neighbouring lanes get neighbouring columns and `take` is compiled in a loop
  /// rather than once for each register.
  template <class Take>
  INLINE void for_each_sum(u32 rows, u32 columns, const Take& take) const {
    if (tiling.stages == 3) {
      workgroup_barrier();
    }
    Sum* strip = reinterpret_cast<Sum*>(lds_) + wave_index() * side * wave_n;
#pragma unroll
    for (int i = 0; i < repeat_m; ++i) {
#pragma unroll
      for (int j = 0; j < repeat_n; ++j) {
#pragma unroll
        for (int sum = 0; sum < Core::sums_per_lane; ++sum) {
          strip[Core::row_of(sum) * wave_n + j * side + lane_index() % side] = sums_[i][j][sum];
        }
      }
      wave_barrier();
      const int top = first_row() + i * side;
      const int count = least(int(rows) - top, side) * wave_n;
#pragma nounroll
      for (u32 at = lane_index(); int(at) < count; at += wave_size) {
        if (const u32 column = first_column() + at % wave_n; column < columns) {
          take(top + at / wave_n, column, strip[at]);
        }
      }
      wave_barrier();
    }
  }

 private:
  static constexpr int side = tiling.side;
  static constexpr int wave_m = tiling.m / tiling.waves_m;
  static constexpr int wave_n = tiling.n / tiling.waves_n;
  static constexpr int repeat_m = wave_m / side;
  static constexpr int repeat_n = wave_n / side;
  static_assert(wave_m % side == 0 && wave_n % side == 0 && tiling.k % Core::depth == 0);

  static INLINE u32 first_row() { return wave_index() / tiling.waves_n * wave_m; }
  static INLINE u32 first_column() { return wave_index() % tiling.waves_n * wave_n; }

  INLINE void multiply(TileA tile_a, TileB tile_b) {
    const u32 line = lane_index() % side;
    // A WMMA fragment takes eight registers, and clang would read those of every depth at once.
    constexpr int unrolled = wave_size == 32 ? 1 : tiling.k / Core::depth;
#pragma unroll unrolled
    for (int k = 0; k < tiling.k; k += Core::depth) {
      typename Core::Fragment b[repeat_n];
#pragma unroll
      for (int j = 0; j < repeat_n; ++j) {
        b[j] = Core::read(tile_b, first_column() + j * side + line, k);
      }
#pragma unroll
      for (int i = 0; i < repeat_m; ++i) {
        const auto a = Core::read(tile_a, first_row() + i * side + line, k);
#pragma unroll
        for (int j = 0; j < repeat_n; ++j) {
          sums_[i][j] = Core::multiply(a, b[j], sums_[i][j]);
        }
      }
    }
  }

  u8* lds_;
  typename Core::Sums sums_[repeat_m][repeat_n] = {};
};
