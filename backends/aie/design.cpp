#include "backends/aie/design.h"

#include <algorithm>

namespace gemmbench::aie {
namespace {

constexpr int64_t row_blocks_per_wave = 2;

/// Reads a row-major matrix in blocks of `height` by `width`.
Pattern to_blocks(int64_t rows, int64_t cols, int64_t height, int64_t width) {
  return {0, {{{rows / height, height * cols}, {cols / width, width}, {height, cols}, {width, 1}}}};
}

/// Reads a matrix that is stored in blocks of `height` by `width`, row by row.
Pattern from_blocks(int64_t rows, int64_t cols, int64_t height, int64_t width) {
  return {0,
          {{{rows / height, height * cols},
            {height, width},
            {cols / width, height * width},
            {width, 1}}}};
}

/// A feed's rows of one row block, tile by tile along K, once for each step.
Pattern a_pattern(const LaunchKind& kind, int64_t row_block, int64_t feed) {
  const int64_t rows = kind.rows_per_feed() * kind.tile.m;
  return {(row_block * kind.step_rows() + feed * rows) * kind.size.k,
          {{{kind.column_blocks(), 0},
            {kind.depth_tiles(), kind.tile.k},
            {rows, kind.size.k},
            {kind.tile.k, 1}}}};
}

/// A column's share of B for each step of a row block, tile by tile along K.
Pattern b_pattern(const LaunchKind& kind, int64_t column) {
  const Tile& tile = kind.tile;
  const Tile& size = kind.size;
  if (kind.b_transposed) {
    return {column * tile.n * size.k,
            {{{kind.column_blocks(), kind.step_columns() * size.k},
              {kind.depth_tiles(), tile.k},
              {tile.n, size.k},
              {tile.k, 1}}}};
  }
  return {column * tile.n,
          {{{kind.column_blocks(), kind.step_columns()},
            {kind.depth_tiles(), tile.k * size.n},
            {tile.k, size.n},
            {tile.n, 1}}}};
}

/// A column's four tiles of C for each step of `count` row blocks.
Pattern c_pattern(const LaunchKind& kind, int64_t first_block, int64_t count, int64_t column) {
  const int64_t block_stride = kind.step_rows() * kind.size.n;
  return {first_block * block_stride + column * kind.tile.n,
          {{{count, block_stride},
            {kind.column_blocks(), kind.step_columns()},
            {kind.step_rows(), kind.size.n},
            {kind.tile.n, 1}}}};
}

Wave make_wave(const LaunchKind& kind, int64_t index) {
  const int64_t first_block = index * row_blocks_per_wave;
  const int64_t count = std::min(row_blocks_per_wave, kind.row_blocks() - first_block);
  // Waves take turns on the two halves of a shim's descriptors.
  int descriptor = index % 2 == 0 ? 0 : shim_descriptors / 2;

  Wave wave;
  for (int64_t column = 0; column < kind.columns; ++column) {
    wave.push_back({Role::c, column, descriptor, c_pattern(kind, first_block, count, column)});
  }
  for (int64_t block = first_block; block < first_block + count; ++block) {
    ++descriptor;
    for (int64_t feed = 0; feed < kind.feeds(); ++feed) {
      wave.push_back({Role::a, feed_column(kind, feed), descriptor, a_pattern(kind, block, feed)});
    }
    ++descriptor;
    for (int64_t column = 0; column < kind.columns; ++column) {
      wave.push_back({Role::b, column, descriptor, b_pattern(kind, column)});
    }
  }
  return wave;
}

}  // namespace

int64_t feed_column(const LaunchKind& kind, int64_t feed) {
  return feed * (kind.columns / kind.feeds());
}

Design make_design(const Array& array, const LaunchKind& kind) {
  const Tile& tile = kind.tile;
  const Tile& block = array.unit(kind.input)->instruction;
  Design design{.kind = kind};
  design.relayouts = {
      to_blocks(tile.m, tile.k, block.m, block.k),
      kind.b_transposed ? to_blocks(tile.n, tile.k, block.n, block.k)
                        : to_blocks(tile.k, tile.n, block.k, block.n),
      from_blocks(tile.m, tile.n, block.m, block.n),
  };
  for (int64_t index = 0; index < ceil_div(kind.row_blocks(), row_blocks_per_wave); ++index) {
    design.waves.push_back(make_wave(kind, index));
  }
  return design;
}

}  // namespace gemmbench::aie
