#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backends/cuda/driver.h"

namespace gemmbench::cuda {

struct ClockReading {
  double mhz = 0;
  uint64_t reasons = 0;  ///< NVML's bits for why it is below the maximum
};

/// Why samples taken at this clock say nothing about the kernel, or empty. The power limit is no
/// such reason: it is the card's normal state under a large GEMM.
std::string throttle_reason(const ClockReading& clock, double usual_mhz);

/// Reads a GPU's clock through NVML, and changes nothing. Without NVML, every reading is zero.
class ClockMonitor {
 public:
  ClockMonitor(const Driver& driver, CUdevice device);

  ClockReading read() const;

 private:
  void* device_ = nullptr;
  int (*get_clock_)(void*, int, unsigned*) = nullptr;
  int (*get_reasons_)(void*, uint64_t*) = nullptr;
};

}  // namespace gemmbench::cuda
