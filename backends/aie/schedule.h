#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backends/aie/launch_kind.h"
#include "backends/aie/type_split.h"

namespace gemmbench::aie {

/// What the planner chooses. The host cuts the product into equal chunks and pads the last ones, so
/// that all chunks share their binaries: an AIE binary is slow to compile and to load.
struct Tiling {
  int64_t columns = 1;
  Tile tile;
  /// N and K are whole steps. M counts the rows of one piece of A, before padding.
  Tile chunk;
  bool b_transposed = true;  ///< the launches take B as NxK
  /// Above 0, the rows of every launch: its binary exists already, and the tile means nothing.
  int64_t fixed_rows = 0;

  bool operator==(const Tiling&) const = default;
};

/// How a problem runs: for each batch and chunk, one launch for each pass of the type split.
struct Schedule {
  Schedule(const Problem& problem, const Tiling& chosen);

  TypeSplit split;
  Tiling tiling;
  Shape shape;  ///< of the real product: M and K are doubled for a complex one

  /// The launch of each pass.
  std::vector<LaunchKind> passes() const;
  /// Chunks in all batches. Counts are doubles here, as sizes may be anything up to 2^63.
  double chunks() const;
  double launches() const { return chunks() * split.b_pieces; }
  /// Multiply-adds on the array, and the fraction of them that is padding or splitting.
  double array_macs() const;
  double waste() const;
};

double time_bound_s(const Array& array, const Schedule& schedule);

/// Launches, padding and the type split, in one line.
std::string describe_host_side(const Schedule& schedule, const Problem& problem);
/// The same, after the tiles and cores.
std::string describe(const Schedule& schedule, const Problem& problem);

/// A tiling as the settings of a Plan, and back. Reading throws an InputError.
std::map<std::string, std::string> to_settings(const Tiling& tiling);
Tiling tiling_from_settings(const std::map<std::string, std::string>& settings);

}  // namespace gemmbench::aie
