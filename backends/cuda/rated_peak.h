#pragma once

#include "backends/api/backend.h"

namespace gemmbench::cuda {

/// What the driver says of a GPU's size and its highest clocks.
struct Rating {
  int capability = 0;  ///< 90 for sm_90
  double multiprocessors = 0;
  double clock_hz = 0;
  double memory_clock_hz = 0;
  double memory_bus_bits = 0;
};

/// The rates that NVIDIA's data sheets would give at those clocks, without sparsity. That of
/// arithmetic is 0 for a target or types whose rate is not known.
Ceiling rated_peak(const Rating& rating, const Type& a, const Type& b);

}  // namespace gemmbench::cuda
