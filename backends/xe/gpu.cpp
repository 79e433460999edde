#include "backends/xe/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "backends/xe/emulator/contract.h"
#include "backends/xe/loader.h"

namespace gemmbench::xe {
namespace {

constexpr uint32_t intel = 0x8086;

/// The form of two extensions that are newer than the oldest headers we build with.
struct OneValue {
  uint32_t stype;
  void* next = nullptr;
  uint32_t value = 0;
};
constexpr uint32_t ip_version_type = 0x1000f;
constexpr uint32_t dot_product_type = 0x30013;
constexpr uint32_t dpas_flag = 2;

bool has_extension(ze_driver_handle_t driver, std::string_view name) {
  return std::ranges::any_of(
      XE_LIST(zeDriverGetExtensionProperties, driver, ze_driver_extension_properties_t{}),
      [&](const auto& extension) { return extension.name == name; });
}

std::string version_of(ze_driver_handle_t driver) {
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  XE_CALL(zeDriverGetProperties, driver, &properties);
  const uint32_t version = properties.driverVersion;
  return fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xff, version & 0xffff);
}

/// What the driver says replaces what the table of targets assumes.
void read_abilities(Gpu& gpu) {
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  XE_CALL(zeDeviceGetComputeProperties, gpu.device, &compute);
  if (compute.numSubGroupSizes > 0) {
    gpu.target.sub_group = static_cast<int>(
        std::ranges::min(std::span(compute.subGroupSizes, compute.numSubGroupSizes)));
  }
  gpu.target.local_bytes = compute.maxSharedLocalMemory;

  OneValue dot_products{dot_product_type};
  ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  if (has_extension(gpu.driver, "ZE_intel_experimental_device_module_dp_properties")) {
    module.pNext = &dot_products;
  }
  XE_CALL(zeDeviceGetModuleProperties, gpu.device, &module);
  gpu.target.has_f64 = (module.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  if (module.pNext != nullptr) {
    gpu.target.has_dpas = (dot_products.value & dpas_flag) != 0;
  }
}

void read_resources(Gpu& gpu) {
  for (const auto& memory :
       XE_LIST(zeDeviceGetMemoryProperties, gpu.device,
               ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES})) {
    gpu.memory_bytes += static_cast<int64_t>(memory.totalSize);
  }
  for (const auto& cache :
       XE_LIST(zeDeviceGetCacheProperties, gpu.device,
               ze_device_cache_properties_t{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES})) {
    gpu.cache_bytes = std::max(gpu.cache_bytes, static_cast<int64_t>(cache.cacheSize));
  }
  const auto groups = XE_LIST(
      zeDeviceGetCommandQueueGroupProperties, gpu.device,
      ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  const auto computes = [](const auto& group) {
    return (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
  };
  gpu.compute_queue_group = std::ranges::find_if(groups, computes) - groups.begin();
}

}  // namespace

double Timer::seconds(uint64_t start, uint64_t end) const {
  const uint64_t mask = valid_bits >= 64 ? UINT64_MAX : (uint64_t{1} << valid_bits) - 1;
  return static_cast<double>((end - start) & mask) / ticks_per_s;
}

double Timer::period_s() const {
  return std::ldexp(1 / ticks_per_s, static_cast<int>(valid_bits));
}

std::vector<Gpu> find_gpus() {
  std::vector<Gpu> gpus;
  for (ze_driver_handle_t driver : start_drivers()) {
    for (ze_device_handle_t device : XE_LIST(zeDeviceGet, driver, ze_device_handle_t{})) {
      // With this type, the timer's resolution is in ticks a second. With the older one it is in
      // whole nanoseconds, 83 for 83.33.
      ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                        .type = ZE_DEVICE_TYPE_GPU};
      OneValue ip_version{ip_version_type};
      if (has_extension(driver, "ZE_extension_device_ip_version")) {
        properties.pNext = &ip_version;
      }
      XE_CALL(zeDeviceGetProperties, device, &properties);
      if (properties.type != ZE_DEVICE_TYPE_GPU || properties.vendorId != intel) {
        continue;
      }
      Gpu gpu{.driver = driver,
              .device = device,
              .name = properties.name,
              .driver_version = version_of(driver),
              .pci_id = properties.deviceId,
              .target = identify_target(ip_version.value, properties.deviceId),
              .timer = {static_cast<double>(properties.timerResolution),
                        properties.kernelTimestampValidBits},
              .xe_cores = int64_t{properties.numSlices} * properties.numSubslicesPerSlice,
              .plain_allocation_bytes = properties.maxMemAllocSize,
              .is_emulator = properties.name == emulator::device_name};
      read_abilities(gpu);
      read_resources(gpu);
      gpus.push_back(gpu);
    }
  }
  return gpus;
}

}  // namespace gemmbench::xe
