#pragma once

#include <map>
#include <optional>
#include <string>

#include "backends/api/backend.h"

namespace gemmbench::cpu {

/// The best rates of this machine's cores and main memory. Each is measured once, on first use.
class Roofline {
 public:
  explicit Roofline(int threads) : threads_(threads) {}

  /// Depends only on the types of A and B.
  Ceiling ceiling(const Problem& problem);

 private:
  double peak_flops(const Type& a, const Type& b);

  int threads_;
  std::optional<double> read_bytes_per_s_;
  std::map<std::string, double> flops_by_types_;
};

}  // namespace gemmbench::cpu
