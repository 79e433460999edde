#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace gemmbench::check {

/// Random bits from a counter. It needs only 32-bit lanes, so that loops over it vectorise.
inline uint32_t mix32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

/// The seed of an independent stream, numbered `index` under `seed`.
inline uint64_t derive(uint64_t seed, uint64_t index) {
  uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

/// SplitMix64. Unlike the distributions of <random>, it gives a seed the same meaning everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  uint64_t bits() { return derive(seed_, drawn_++); }
  int64_t below(int64_t bound) { return static_cast<int64_t>((bits() >> 1) % bound); }
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  int sign() { return (bits() & 1) != 0 ? 1 : -1; }

  /// 0 to count - 1, in random order.
  std::vector<int64_t> permutation(int64_t count) {
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = count - 1; i > 0; --i) {
      std::swap(order[i], order[below(i + 1)]);
    }
    return order;
  }

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

}  // namespace gemmbench::check
