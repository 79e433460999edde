#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// The cores sum reals in f32 but integers exactly, so f64 goes to them as the bytes of integers
// that share one exponent for each line (Ozaki's scheme).
namespace gemmbench::aie {

inline constexpr int fixed_point_bytes = 8;

/// Element n is the sum of the products of bytes i and j with i + j = n.
using OrderSums = std::array<int64_t, 2 * fixed_point_bytes - 1>;

/// A row of A or column of B.
struct FixedPointLine {
  std::vector<double> values;
  int exponent = 0;  ///< of the integers' unit
  /// In order, where a value is not a whole number of units, or not finite. The array gets zeros
  /// there, and the host multiplies those, so that no element loses a bit.
  std::vector<size_t> left_out;

  /// Sets the other members from `values`, and writes signed byte p of each to `pieces[p]`.
  void split(std::span<std::byte* const> pieces, int64_t byte_offset);
};

/// The dot product of two lines, of which the array has returned `sums`.
double join_orders(const OrderSums& sums, const FixedPointLine& a, const FixedPointLine& b);

}  // namespace gemmbench::aie
