#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "harness/check/ranges.h"

namespace gemmbench::check {

/// What storing a result in the output format may do to it.
class OutputRounding {
 public:
  OutputRounding(Format format, const Contract& contract)
      : half_step_(std::ldexp(1.0, -info(format).precision())),
        min_normal_(std::ldexp(1.0, normal_exponents(format).low)),
        max_(info(format).max),
        flushes_(contract.flushes_subnormals) {}

  /// How far from `want` a result must have been, to be stored as `got`. Overflow may saturate or
  /// give infinity or NaN.
  double excess(double got, double want) const {
    if (!std::isfinite(got) || std::abs(got) == max_) {
      const double reach = std::isnan(got) ? std::abs(want) : (got > 0 ? want : -want);
      return std::max(0.0, max_ - half_ulp(max_) - reach);
    }
    if (flushes_ && got == 0) {
      return std::max(0.0, std::abs(want) - min_normal_);
    }
    return std::max(0.0, std::abs(got - want) - half_ulp(std::min(std::abs(got), std::abs(want))));
  }

  double half_ulp(double magnitude) const {
    constexpr uint64_t exponent_field = uint64_t{0x7ff} << 52;
    const auto bits = std::bit_cast<uint64_t>(std::max(magnitude, min_normal_));
    return std::bit_cast<double>(bits & exponent_field) * half_step_;
  }

  /// Whether a kernel has no choice in how to store `want`.
  bool is_determined(double want) const {
    return std::abs(want) <= max_ && (!flushes_ || std::abs(want) >= min_normal_);
  }

 private:
  double half_step_;
  double min_normal_;
  double max_;
  bool flushes_;
};

}  // namespace gemmbench::check
