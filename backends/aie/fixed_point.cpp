#include "backends/aie/fixed_point.h"

#include <algorithm>
#include <cmath>

namespace gemmbench::aie {

void FixedPointLine::split(std::span<std::byte* const> pieces, int64_t byte_offset) {
  // One bit is the sign, and one takes the carry that makes the lower bytes signed.
  constexpr int magnitude_bits = 8 * fixed_point_bytes - 2;
  constexpr uint64_t halves = 0x0080808080808080;
  double largest = 0;
  for (const double value : values) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  }
  std::frexp(largest, &exponent);
  exponent -= magnitude_bits;

  left_out.clear();
  for (size_t at = 0; at < values.size(); ++at) {
    double units = std::trunc(std::ldexp(values[at], -exponent));
    if (!std::isfinite(units) || std::ldexp(units, exponent) != values[at]) {
      left_out.push_back(at);
      units = 0;
    }
    const uint64_t bytes = (static_cast<uint64_t>(static_cast<int64_t>(units)) + halves) ^ halves;
    for (size_t byte = 0; byte < pieces.size(); ++byte) {
      (pieces[byte] + byte_offset)[at] = static_cast<std::byte>(bytes >> (8 * byte));
    }
  }
}

double join_orders(const OrderSums& sums, const FixedPointLine& a, const FixedPointLine& b) {
  // Carrying first leaves digits that cannot cancel, so a sum that fits f64 comes out exact.
  double low = 0;
  int64_t carry = 0;
  for (const int64_t sum : sums) {
    const int64_t total = sum + carry;
    carry = (total + 128) >> 8;
    low = (low + static_cast<double>(total - 256 * carry)) / 256;
  }
  const int exponent = a.exponent + b.exponent + 8 * static_cast<int>(sums.size());
  const double on_array = std::ldexp(low + static_cast<double>(carry), exponent);

  double on_host = 0;
  for (const size_t at : a.left_out) {
    on_host += a.values[at] * b.values[at];
  }
  for (const size_t at : b.left_out) {
    if (!std::ranges::binary_search(a.left_out, at)) {
      on_host += a.values[at] * b.values[at];
    }
  }
  return on_array + on_host;
}

}  // namespace gemmbench::aie
