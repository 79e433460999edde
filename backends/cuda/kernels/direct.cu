// Convolution of narrow groups without tensor cores, from tiles in registers. See direct.toml.
#include "direct_patch.cuh"

/// Rows are asked for this far ahead of their use, which keeps about 48 registers in flight.
constexpr int rows_ahead = 48 / SlidPatch::row_words;

/// Calls `multiply(row, column, value, pair, element)` for each product that one row of the slid
/// tensor enters: at a position of the tile, with a value of the pass.
template <int place, class Multiply>
FUNCTION void slide_along(const SlidPatch::Row& slid, const Multiply& multiply) {
  for_each_constant<0, TILE_H>([&](auto position) {
    constexpr int row = decltype(position)::value;
    constexpr int tap_row = Rows::tap(row, place);
    if constexpr (tap_row >= 0) {
#pragma unroll
      for (int at = 0; at < width.filter * TILE_W; ++at) {
        const int tap = at / TILE_W;
        const int column = at % TILE_W;
        const int met = Columns::place(column, tap);
#pragma unroll
        for (int pair = 0; pair < pairs; ++pair) {
          if (Columns::tap(column, met) == tap) {
            multiply(row, column, (tap_row * width.filter + tap) * pairs + pair, pair,
                     slid.at(met, slid_of(pair)));
          }
        }
      }
    }
  });
}

constexpr __device__ bool is_met(int place) {
  bool met = false;
  for (int row = 0; row < TILE_H; ++row) {
    met |= Rows::tap(row, place) >= 0;
  }
  return met;
}

/// The same for all products of a pass over a tile. Each row is read once.
template <class Multiply>
FUNCTION void slide(const void* data, u32 unit, const Tile& tile, const Pass& pass,
                    const Multiply& multiply) {
  const int layer = Layers::place(tile.layer, pass.layer);
  if (RANK == 3 &&
      (Layers::tap(tile.layer, layer) != pass.layer || (u32)layer >= (u32)Layers::Slid::extent)) {
    return;
  }
  const SlidPatch patch(data, tile.image, pass.slid_channel(unit), layer,
                        tile.row * Rows::step + pass.first_row * height.dilation,
                        tile.column * Columns::step);
  constexpr int first = Rows::Slid::first;
  SlidPatch::Row rows[Rows::Slid::count];
  for_each_constant<0, Rows::Slid::count + rows_ahead>([&](auto turn) {
    constexpr int asked = decltype(turn)::value;
    constexpr int used = asked - rows_ahead;
    if constexpr (asked < Rows::Slid::count && is_met(first + asked)) {
      patch.load(first + asked, rows[asked]);
    }
    if constexpr (used >= 0 && is_met(first + used)) {
      slide_along<first + used>(rows[used], multiply);
    }
  });
}

#if !WRW

constexpr u32 pass_pitch = (Pass::values + 3) / 4 * 4;
/// An odd number of 16 bytes puts neighbouring units in different banks.
constexpr u32 filter_pitch = Pass::count * pass_pitch | 4;

FUNCTION void stage_filter(Sum* staged, const void* filter) {
  constexpr u32 count = BLOCK_UNITS * Pass::count * Pass::values;
#pragma unroll 32
  for (u32 first = 0; first < count; first += block_threads) {
    const u32 index = min(first + threadIdx.x, count - 1);
    const u32 value = index % Pass::values;
    const u32 pass = index / Pass::values % Pass::count;
    const u32 unit = index / (Pass::values * Pass::count);
    const u32 cell = Pass(pass).filter_cell(min(first_unit() + unit, units - 1u), value);
    const Sum weight = value_of(load_code(A_FORMAT, filter, cell, 0), 0);
    if (first + threadIdx.x < count) {
      staged[unit * filter_pitch + pass * pass_pitch + value] = weight;
    }
  }
  __syncthreads();
}

/// The grid is blocks of units by splits.
extern "C" __global__ __launch_bounds__(block_threads,
                                        RESIDENT) void convolve(const void* __restrict__ slid,
                                                                const void* __restrict__ filter,
                                                                void* result, u32 splits) {
  __shared__ __align__(16) Sum staged[BLOCK_UNITS * filter_pitch];
  stage_filter(staged, filter);
  for_each_tile(blockIdx.x / unit_blocks, splits, [&](u32 unit, const Tile& tile) {
    // Otherwise the whole filter is kept in registers from one tile to the next.
    asm volatile("" ::: "memory");
    Sum sums[TILE_H][TILE_W][UNIT] = {};
#pragma unroll 1
    for (u32 pass = 0; pass < Pass::count; ++pass) {
      const Sum* own = staged + unit_in_block() * filter_pitch + pass * pass_pitch;
      slide(slid, unit, tile, Pass(pass), [&](int row, int column, int value, int pair, Sum x) {
        sums[row][column][dense_of(pair)] += x * own[value];
      });
    }
    const DensePatch patch = dense_patch(result, unit, tile);
#pragma unroll
    for (int row = 0; row < TILE_H; ++row) {
      patch.store(row, sums[row]);
    }
  });
}

#else

constexpr u32 filter_elements = GROUPS * OUT_CHANNELS * IN_CHANNELS * taps;

/// Adds up the threads of each unit in a fixed order, and gives `store` each cell and its total.
template <class Store>
FUNCTION void add_threads(const Sum (&sums)[Pass::values], const Pass& pass, const Store& store) {
  constexpr int rounds = (Pass::values + 49) / 50;
  constexpr int at_once = (Pass::values + rounds - 1) / rounds;
  __shared__ Sum shared[at_once][block_threads | 1];
#pragma unroll
  for (int first = 0; first < Pass::values; first += at_once) {
    if (first > 0) {
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < at_once && first + i < Pass::values; ++i) {
      shared[i][threadIdx.x] = sums[first + i];
    }
    __syncthreads();
#pragma unroll 1
    for (u32 index = threadIdx.x; index < at_once * BLOCK_UNITS; index += block_threads) {
      const u32 i = index % at_once;
      const u32 unit = index / at_once;
      if (first + i < Pass::values && first_unit() + unit < units) {
        Sum total = 0;
#pragma unroll 32
        for (int tile = 0; tile < BLOCK_TILES; ++tile) {
          total += shared[i][unit * unit_pitch + tile * tile_pitch];
        }
        store(pass.filter_cell(first_unit() + unit, first + i), total);
      }
    }
  }
}

/// The grid is blocks of units by passes by splits. With several splits, `result` is their sums.
extern "C" __global__ __launch_bounds__(block_threads,
                                        RESIDENT) void convolve(const void* __restrict__ output,
                                                                const void* __restrict__ input,
                                                                void* result, u32 splits) {
  const Pass pass(blockIdx.x / unit_blocks % Pass::count);
  const u32 split = blockIdx.x / (unit_blocks * Pass::count);
  Sum sums[Pass::values] = {};
  for_each_tile(split, splits, [&](u32 unit, const Tile& tile) {
    const DensePatch patch = dense_patch(output, unit, tile);
    DensePatch::Row rows[TILE_H];
#pragma unroll
    for (int row = 0; row < TILE_H; ++row) {
      patch.load(row, rows[row]);
    }
    slide(input, unit, tile, pass, [&](int row, int column, int value, int pair, Sum x) {
      // A position past the end holds zero, but could meet an infinity.
      const bool exists = Rows::Dense::has(tile.row * TILE_H, row) &
                          Columns::Dense::has(tile.column * TILE_W, column);
      if (exists) {
        sums[value] += x * rows[row].at(column, dense_of(pair));
      }
    });
  });
  start_next_launch();
  add_threads(sums, pass, [&](u32 cell, Sum total) {
    if (splits > 1) {
      ((Sum*)result)[(i64)split * filter_elements + cell] = total;
    } else {
      store_sum(result, cell, total);
    }
  });
}

/// Adds the splits in a fixed order. There can be hundreds, so 16 threads share each element.
KERNEL(256)
reduce(const Sum* partials, void* filter, u32 splits) {
  __shared__ Sum shared[16][16];
  const u32 share = threadIdx.x / 16;
  const u32 cell = blockIdx.x * 16 + threadIdx.x % 16;
  wait_for_previous_launch();
  Sum sum = 0;
#pragma unroll 8
  for (u32 first = 0; first < splits; first += 16) {
    const bool exists = first + share < splits && cell < filter_elements;
    sum += exists ? partials[(i64)(first + share) * filter_elements + cell] : 0;
  }
  shared[share][threadIdx.x % 16] = sum;
  __syncthreads();
  if (share == 0 && cell < filter_elements) {
#pragma unroll
    for (int i = 1; i < 16; ++i) {
      sum += shared[i][threadIdx.x];
    }
    store_sum(filter, cell, sum);
  }
}

#endif
