#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/gemm/format.h"

namespace gemmbench {

/// What shares one scale. A "row" is a row of A or a column of B.
enum class Scaling : uint32_t { none, block, row, tensor };

/// The type of an operand: its elements' format, and the scales that multiply them.
struct Type {
  Format element = Format::f32;
  Scaling scaling = Scaling::none;
  Format scale = Format::f32;  ///< e8m0 for MX, e4m3fn for nvfp4, f32 for row and tensor scales
  int block = 0;               ///< elements along K that share a scale; 0 unless scaled by block

  bool is_scaled() const { return scaling != Scaling::none; }
  bool operator==(const Type&) const = default;
};

/// Reads "bf16", "mxfp4", "e4m3fn:row", "e4m3fn:tensor" and common spellings such as "FP16".
/// Throws an InputError that suggests the nearest name.
Type parse_type(std::string_view name);
std::string to_string(const Type& type);

/// The type of C when none is named: f32, i32 for integers, or A's type for f64 and complex.
Type default_output_type(const Type& a, const Type& b);

/// The code of the scale for a block whose largest magnitude is `amax`: the OCP rule
/// (floor(log2 amax) - emax) for e8m0, and the nearest to amax / max for e4m3fn.
uint64_t block_scale_code(const Type& type, double amax);

}  // namespace gemmbench
