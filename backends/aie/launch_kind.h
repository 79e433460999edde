#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/aie/array.h"
#include "harness/gemm/problem.h"

namespace gemmbench::aie {

/// One binary's worth of work: a dense product in a format of the cores, summed in f32 or i32.
/// A and C are row-major.
///
/// The array works in steps. In each, every core computes one tile of C over all of K; the cores of
/// a row share their tiles of A, and those of a column their tiles of B.
struct LaunchKind {
  Format input = Format::bf16;
  int64_t columns = 1;
  Tile tile;
  Tile size;
  bool b_transposed = true;  ///< B is stored NxK

  bool operator==(const LaunchKind&) const = default;

  Format output() const { return input == Format::bf16 ? Format::f32 : Format::i32; }
  int64_t element_bytes(Role role) const {
    return role == Role::c ? 4 : (input == Format::i8 ? 1 : 2);
  }
  int64_t buffer_bytes(Role role) const { return elements(size, role) * element_bytes(role); }
  int64_t tile_elements(Role role) const { return elements(tile, role); }
  int64_t tile_bytes(Role role) const { return tile_elements(role) * element_bytes(role); }

  /// The block of C that one step computes, and how many there are along each axis.
  int64_t step_rows() const { return core_rows * tile.m; }
  int64_t step_columns() const { return columns * tile.n; }
  int64_t row_blocks() const { return size.m / step_rows(); }
  int64_t column_blocks() const { return size.n / step_columns(); }
  int64_t depth_tiles() const { return size.k / tile.k; }

  /// A enters through one column for each row of cores or, on fewer columns, for several rows.
  int64_t feeds() const { return std::min(columns, core_rows); }
  int64_t rows_per_feed() const { return core_rows / feeds(); }

 private:
  static int64_t elements(const Tile& block, Role role) {
    return role == Role::a ? block.m * block.k : block.n * (role == Role::b ? block.k : block.m);
  }
};

/// Memory in use on a core, and on the fullest memory tile.
int64_t l1_bytes(const LaunchKind& kind);
int64_t l2_bytes(const LaunchKind& kind);

double macs(const LaunchKind& kind);
/// Bytes of an operand that cross the DRAM interface: each step fetches its inputs anew.
double dram_bytes(const LaunchKind& kind, Role role);

/// No launch can be faster: the cost of starting it, plus its arithmetic or its DRAM traffic at the
/// peak rate. Published kernels take two to four times as long.
double time_bound_s(const Array& array, const LaunchKind& kind);

}  // namespace gemmbench::aie
