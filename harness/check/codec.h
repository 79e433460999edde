#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/gemm/format.h"

// Conversion of many numbers at once, in vector loops. `format` is never complex, and `stride`
// counts bytes. A code narrower than a byte takes a byte of its own here.

namespace gemmbench::check {

/// Rounds finite values to nearest and saturates. Integers and e8m0 must be in range and exact.
void encode_values(Format format, const float* values, int count, std::byte* to, int64_t stride);
/// The same from doubles, which pass through float unless `format` is f64 or i32.
void encode_values(Format format, const double* values, int count, std::byte* to, int64_t stride);

void decode_values(Format format, const std::byte* from, int64_t stride, int count, double* values);

/// Packs narrow codes into `cells` cells. Code `slot` of cell `i` is read from
/// `codes[i * cell_step + slot * slot_step]`.
void pack_cells(Format format, const uint8_t* codes, int cell_step, int slot_step, int cells,
                std::byte* to, int64_t stride);

}  // namespace gemmbench::check
