#include "harness/selftest/faults.h"

#include <algorithm>

namespace gemmbench::selftest {

Kernels joined(std::initializer_list<Kernels> lists) {
  Kernels all;
  for (const Kernels& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

Complex saturating_pairs(Line a, Line b) {
  double sum = 0;
  for (size_t k = 0; k < a.size(); k += 2) {
    const Complex pair = a[k] * b[k] + (k + 1 < a.size() ? a[k + 1] * b[k + 1] : 0);
    sum += std::clamp<double>(pair.real(), INT16_MIN, INT16_MAX);
  }
  return sum;
}

Kernels all_faults() {
  return joined(
      {seeded_faults(), field_faults(), pattern_faults(), blind_faults(), convolution_faults()});
}

}  // namespace gemmbench::selftest
