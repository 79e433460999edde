#pragma once

#include <cstdint>
#include <string_view>

#include "harness/gemm/format.h"
#include "harness/gemm/multiples.h"

namespace gemmbench::aie {

/// Rows, columns and depth of a block of the product.
struct Tile {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  bool operator==(const Tile&) const = default;
};

/// The matrix instruction of a core for one input format.
struct MatrixUnit {
  Tile instruction;
  Tile granule;  ///< the core's kernel is unrolled, so its tile is a multiple of this
  int64_t macs_per_cycle = 0;
};

/// What differs between NPU generations. Rates are the best on record, as a bound needs them.
struct Array {
  std::string_view name;
  std::string_view product;
  std::string_view iree_name;
  int64_t columns;
  double clock_hz;
  double dram_bytes_per_s;
  MatrixUnit bf16;
  MatrixUnit i8;
  MatrixUnit i16;

  /// Null if the cores cannot multiply `format`.
  const MatrixUnit* unit(Format format) const;
};

// What all generations share. DMA addresses, lengths and strides count words.
constexpr int64_t core_rows = 4;
constexpr int64_t l1_capacity_bytes = 64 << 10;
constexpr int64_t l2_capacity_bytes = 512 << 10;
constexpr int64_t stack_bytes = 0xD00;
constexpr int64_t word_bytes = 4;
constexpr int64_t max_wrap = 1023;
constexpr int64_t shim_max_stride_words = 1 << 20;
constexpr int64_t shim_max_iterations = 64;
constexpr int64_t shim_max_repeats = 256;
constexpr int shim_descriptors = 16;
constexpr int shim_queue_depth = 4;
constexpr int64_t memory_tile_max_stride_words = 1 << 17;
/// The longest sum of i8 products that cannot leave i32, whether a core wraps or saturates.
constexpr int64_t max_i8_depth = (1 << 17) - 1;
/// The longest side of a tile that plans consider.
constexpr int64_t max_tile_side = 128;
constexpr double launch_overhead_s = 150e-6;
/// The driver takes a longer launch for a hang.
constexpr double watchdog_s = 2;

/// The array that a toolchain or the driver calls `target`; npu2 if that is empty. Throws an
/// InputError for an unknown name.
const Array& find_array(std::string_view target);

}  // namespace gemmbench::aie
