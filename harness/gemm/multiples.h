#pragma once

// For sizes, which are never negative.

#include <cstdint>

namespace gemmbench {

constexpr int64_t ceil_div(int64_t value, int64_t step) {
  return value / step + (value % step != 0 ? 1 : 0);
}

constexpr int64_t round_up(int64_t value, int64_t step) {
  return ceil_div(value, step) * step;
}

constexpr int64_t round_down(int64_t value, int64_t step) {
  return value / step * step;
}

}  // namespace gemmbench
