#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/aie/launch_kind.h"
#include "backends/aie/pattern.h"

namespace gemmbench::aie {

/// One descriptor of a shim tile, which moves data between DRAM and its column's memory tile.
/// Each operand has a channel of its own.
struct Transfer {
  Role operand = Role::a;
  int64_t column = 0;
  int descriptor = 0;
  Pattern pattern;
};

/// Transfers that are issued together and make up whole steps. Two waves are in flight at a time.
using Wave = std::vector<Transfer>;

/// Every data movement of a launch, in the dataflow of mlir-aie's `whole_array` design.
struct Design {
  LaunchKind kind;
  /// By role: how a memory tile turns a row-major tile of A or B into blocks of the size of the
  /// matrix instruction, and such blocks of C back into rows.
  std::array<Pattern, 3> relayouts;
  std::vector<Wave> waves;
};

/// The column through which feed number `feed` of A enters.
int64_t feed_column(const LaunchKind& kind, int64_t feed);

/// `kind` must have passed find_kind_violation. The design may still break a DMA limit.
Design make_design(const Array& array, const LaunchKind& kind);

}  // namespace gemmbench::aie
