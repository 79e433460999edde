#pragma once

#include <cstdint>
#include <vector>

#include "harness/check/findings.h"
#include "harness/check/operands.h"
#include "harness/check/random.h"

namespace gemmbench::check {

/// The elements on which a fill is judged: every crossing of these batches, rows and columns.
struct Sample {
  Fill fill = Fill::normal;
  std::vector<int64_t> batches;
  std::vector<int64_t> rows;
  std::vector<int64_t> cols;
  std::vector<int64_t> pixels;  ///< only for a convolution

  const std::vector<int64_t>& lines(int side) const { return side == 0 ? rows : cols; }
  size_t size() const { return batches.size() * rows.size() * cols.size(); }
};

/// The samples of one launch. They share no row and no column.
using Round = std::vector<Sample>;

/// `count` distinct indices below `extent`: the first and the last, then by turns likely edges of
/// tiles and random ones.
std::vector<int64_t> choose_indices(int64_t extent, int64_t count, Random& random);

/// `first` to `end - 1`.
std::vector<int64_t> index_range(int64_t first, int64_t end);

/// A sample for each of `fills`, in as few launches as leave each enough elements.
std::vector<Round> plan_rounds(const Operands& operands, const std::vector<Fill>& fills,
                               Random& random);

}  // namespace gemmbench::check
