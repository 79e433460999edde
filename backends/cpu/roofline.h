#pragma once

#include <map>
#include <string>

#include "backends/api/backend.h"
#include "backends/support/stopwatch.h"

namespace gemmbench::cpu {

/// The best rates of this machine's cores and main memory. Each is measured on first use, and again
/// as a run goes on, so that one busy moment does not lower the ceiling of every case.
class Roofline {
 public:
  explicit Roofline(int threads) : threads_(threads) {}

  /// Depends only on the types of A and B.
  Ceiling ceiling(const Problem& problem);

 private:
  class BestRate {
   public:
    /// The highest that `measure` has returned. It is called if the last call was a while ago.
    template <class Measure>
    double get(Measure measure);

   private:
    double best_ = 0;
    int measurements_ = 0;
    Stopwatch since_last_;
  };

  double peak_flops(const Type& a, const Type& b);

  int threads_;
  BestRate read_bytes_per_s_;
  std::map<std::string, BestRate> flops_by_types_;
};

}  // namespace gemmbench::cpu
