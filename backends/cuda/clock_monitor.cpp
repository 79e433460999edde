#include "backends/cuda/clock_monitor.h"

#include <fmt/format.h>

#include <array>

namespace gemmbench::cuda {

std::string throttle_reason(const ClockReading& clock, double usual_mhz) {
  constexpr double least_share = 0.75;
  constexpr std::array<std::pair<uint64_t, const char*>, 3> causes = {
      {{0x20 | 0x40, "too hot"}, {0x80, "power brake"}, {0x08, "hardware slowdown"}}};
  for (const auto& [bits, cause] : causes) {
    if ((clock.reasons & bits) != 0 && clock.mhz < least_share * usual_mhz) {
      return fmt::format("{}: {:.0f} of {:.0f} MHz", cause, clock.mhz, usual_mhz);
    }
  }
  return "";
}

ClockMonitor::ClockMonitor(const Driver& driver, CUdevice device) {
  std::array<char, 32> bus{};
  driver.check(driver.cuDeviceGetPCIBusId(bus.data(), bus.size(), device), "asking about the GPU");
  try {
    // NVML comes with the driver; not every toolkit has its header.
    const SharedLibrary nvml({"libnvidia-ml.so.1"});
    get_clock_ = nvml.require<int(void*, int, unsigned*)>("nvmlDeviceGetClockInfo");
    get_reasons_ = nvml.require<int(void*, uint64_t*)>("nvmlDeviceGetCurrentClocksThrottleReasons");
    const auto find = nvml.require<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
    if (nvml.require<int()>("nvmlInit_v2")() != 0 || find(bus.data(), &device_) != 0) {
      device_ = nullptr;
    }
  } catch (const std::runtime_error&) {
    device_ = nullptr;
  }
}

ClockReading ClockMonitor::read() const {
  constexpr int multiprocessor_clock = 1;
  unsigned mhz = 0;
  uint64_t reasons = 0;
  if (device_ == nullptr || get_clock_(device_, multiprocessor_clock, &mhz) != 0 ||
      get_reasons_(device_, &reasons) != 0) {
    return {};
  }
  return {static_cast<double>(mhz), reasons};
}

}  // namespace gemmbench::cuda
