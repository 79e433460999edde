// How the direct kernel shares a convolution among threads.
//
// The filter slides over one tensor; the other, called dense, has an element for each position. A
// thread keeps one unit, which is a few dense channels, and takes tiles of positions in turn.
#pragma once

#include "convolution_shape.cuh"

template <int number>
struct Constant {
  static constexpr int value = number;
};

/// A loop whose body has its index as a constant, so that unused turns cost no time to compile.
template <int first, int end, class Body>
FUNCTION void for_each_constant(const Body& body) {
  if constexpr (end - first == 1) {
    body(Constant<first>{});
  } else if constexpr (end > first) {
    for_each_constant<first, first + (end - first) / 2>(body);
    for_each_constant<first + (end - first) / 2, end>(body);
  }
}

/// Along one axis, the places `first` to `last` of a tensor, counted from a tile's origin. Origins
/// are `step` apart, and at most `furthest`.
template <int first_place, int last_place, int origin_step, int furthest, int tensor_extent>
struct Span {
  static constexpr int first = first_place, last = last_place, count = last - first + 1;
  static constexpr int step = origin_step, extent = tensor_extent;

  FUNCTION bool has(int origin, int place) {
    return (place >= 0 && furthest + place < extent) || (u32)(origin + place) < (u32)extent;
  }
};

/// How the `size` positions of a tile meet `count` taps. In backward data `size` is a multiple of
/// the stride, so that every tile meets them alike.
template <int size, int count, int input, int output, int filter, int pad, int stride, int dilation>
struct Slide {
  static constexpr int positions = backward ? input : output;
  static constexpr int tiles = (positions + size - 1) / size;
  static constexpr int step = backward ? size / stride : size * stride;
  static constexpr int reach = (count - 1) * dilation;

  typedef Span<0, size - 1, size, (tiles - 1) * size, positions> Dense;
  typedef Span<backward ? (pad - reach) / stride : -pad,
               backward ? (size - 1 + pad) / stride : (size - 1) * stride + reach - pad, step,
               (tiles - 1) * step + (filter - count) * dilation, backward ? output : input>
      Slid;

  /// The tap by which a position meets a place of the slid tensor, or -1.
  static constexpr __device__ int tap(int position, int place) {
    const int distance =
        backward ? position - place * stride + pad : place - position * stride + pad;
    return distance >= 0 && distance <= reach && distance % dilation == 0 ? distance / dilation
                                                                          : -1;
  }

  /// The place that a position meets by a tap, if `tap` of the two is that tap.
  static constexpr __device__ int place(int position, int tap) {
    return backward ? (position + pad - tap * dilation) / stride
                    : position * stride + tap * dilation - pad;
  }
};

typedef Slide<1, depth.filter, AXIS_D> Layers;
typedef Slide<TILE_H, TAP_ROWS, AXIS_H> Rows;
typedef Slide<TILE_W, width.filter, AXIS_W> Columns;

constexpr int slid_channels = backward ? OUT_CHANNELS : IN_CHANNELS;
constexpr int dense_channels = backward ? IN_CHANNELS : OUT_CHANNELS;
constexpr bool slid_nhwc = backward ? OUT_NHWC : IN_NHWC;
constexpr bool dense_nhwc = backward ? IN_NHWC : OUT_NHWC;

/// In a depthwise convolution a unit is several groups, each of which meets its own slid channel.
/// Otherwise each of its channels meets every one of SLID_AT_ONCE.
constexpr bool depthwise = IN_CHANNELS == 1 && OUT_CHANNELS == 1;
constexpr int pairs = depthwise ? UNIT : UNIT * SLID_AT_ONCE;
constexpr int units = GROUPS * dense_channels / UNIT;
constexpr u32 tiles = IMAGES * Layers::tiles * Rows::tiles * Columns::tiles;

FUNCTION int slid_of(int pair) {
  return pair % SLID_AT_ONCE;
}
FUNCTION int dense_of(int pair) {
  return depthwise ? pair : pair / SLID_AT_ONCE;
}

/// The part of a unit's filter that is in registers at one time: some slid channels, one layer of
/// taps and TAP_ROWS rows. Its values are in the order [row][column][pair].
struct Pass {
  static constexpr int row_parts = height.filter / TAP_ROWS;
  static constexpr int count =
      (depthwise ? 1 : slid_channels / SLID_AT_ONCE) * depth.filter * row_parts;
  static constexpr int values = TAP_ROWS * width.filter * pairs;

  u32 first_channel, layer, first_row;

  __device__ explicit Pass(u32 index)
      : first_channel(index / (row_parts * depth.filter) * SLID_AT_ONCE),
        layer(index / row_parts % depth.filter),
        first_row(index % row_parts * TAP_ROWS) {}

  __device__ u32 slid_channel(u32 unit) const {
    return unit * UNIT / dense_channels * slid_channels + first_channel;
  }

  __device__ u32 filter_cell(u32 unit, u32 value) const {
    constexpr Source filter = filter_tensor();
    const u32 channel = unit * UNIT + dense_of(value % pairs);
    const u32 slid = depthwise ? 0 : first_channel + slid_of(value % pairs);
    const u32 out = backward ? channel / IN_CHANNELS * OUT_CHANNELS + slid : channel;
    const u32 in = backward ? channel % IN_CHANNELS : slid;
    const u32 tap = (layer * height.filter + first_row) * width.filter + value / pairs;
    return out * filter.outer_stride + tap * filter.pixel_stride + in * filter.channel_stride;
  }
};

struct Tile {
  int column, row, layer, image;

  __device__ explicit Tile(u32 index)
      : column(index % Columns::tiles),
        row(index / Columns::tiles % Rows::tiles),
        layer(index / (Columns::tiles * Rows::tiles) % Layers::tiles),
        image(index / (Columns::tiles * Rows::tiles * Layers::tiles)) {}
};

/// A block is BLOCK_UNITS by BLOCK_TILES threads. Neighbours read neighbouring memory.
constexpr int block_threads = BLOCK_UNITS * BLOCK_TILES;
constexpr int unit_blocks = (units + BLOCK_UNITS - 1) / BLOCK_UNITS;
constexpr int unit_pitch = slid_nhwc ? 1 : BLOCK_TILES;
constexpr int tile_pitch = slid_nhwc ? BLOCK_UNITS : 1;

FUNCTION u32 first_unit() {
  return blockIdx.x % unit_blocks * BLOCK_UNITS;
}
FUNCTION u32 unit_in_block() {
  return threadIdx.x / unit_pitch % BLOCK_UNITS;
}

/// Calls `take` with each of this thread's tiles. `splits` blocks share those of a unit.
template <class Take>
FUNCTION void for_each_tile(u32 split, u32 splits, const Take& take) {
  const u32 unit = first_unit() + unit_in_block();
  u32 index = split * BLOCK_TILES + threadIdx.x / tile_pitch % BLOCK_TILES;
#pragma unroll 1
  for (; index < tiles && unit < units; index += splits * BLOCK_TILES) {
    take(unit, Tile(index));
  }
}
