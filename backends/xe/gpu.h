#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>
#include <string>
#include <vector>

#include "backends/xe/target.h"

namespace gemmbench::xe {

/// The counter behind kernel timestamps.
struct Timer {
  double ticks_per_s = 0;
  uint32_t valid_bits = 64;

  /// Right across one wrap of the counter.
  double seconds(uint64_t start, uint64_t end) const;
  double period_s() const;
};

/// A device, as its driver describes it.
struct Gpu {
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  std::string name;
  std::string driver_version;
  uint32_t pci_id = 0;
  Target target;
  Timer timer;
  uint32_t compute_queue_group = 0;
  int64_t xe_cores = 0;
  int64_t memory_bytes = 0;
  int64_t cache_bytes = 0;
  uint64_t plain_allocation_bytes = 0;  ///< a larger buffer has to be asked for specially
  bool is_emulator = false;
};

/// The GPUs of every driver. Throws a runtime_error if there is no loader or no driver starts.
std::vector<Gpu> find_gpus();

}  // namespace gemmbench::xe
