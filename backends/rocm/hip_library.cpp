#include "backends/rocm/hip_library.h"

#include <fmt/format.h>

#include <array>

#include "backends/rocm/targets.h"
#include "backends/rocm/toolchain.h"

namespace gemmbench::rocm {
namespace {

/// ROCm 6 laid out hipDeviceProp_t anew under another symbol, so the header that we were built with
/// may not describe this library's. The name of the target is in no attribute.
std::string target_of(const HipLibrary& hip, int ordinal) {
  using Query = hipError_t(void*, int);
  constexpr size_t offset_in_5 = 396;
  constexpr size_t offset_since_6 = 1160;
  Query* since_6 = hip.library.find<Query>("hipGetDevicePropertiesR0600");
  Query* query =
      since_6 != nullptr ? since_6 : hip.library.require<Query>("hipGetDeviceProperties");
  alignas(8) std::array<char, 8192> properties{};
  hip.check(query(properties.data(), ordinal), "hipGetDeviceProperties");
  return std::string(
      without_features(&properties[since_6 != nullptr ? offset_since_6 : offset_in_5]));
}

}  // namespace

std::vector<std::string> library_candidates(const std::string& stem,
                                            const std::vector<int>& versions,
                                            const char* variable) {
  if (std::string chosen = environment_variable(variable); !chosen.empty()) {
    return {chosen};
  }
  // An installation comes before the loader's own path, where a distribution's old copy may be.
  std::vector<std::string> folders;
  for (const std::string& root : rocm_roots()) {
    folders.push_back(root + "/lib/");
  }
  folders.emplace_back();
  std::vector<std::string> candidates;
  for (const std::string& folder : folders) {
    for (const int version : versions) {
      candidates.push_back(fmt::format("{}{}.so.{}", folder, stem, version));
    }
  }
  return candidates;
}

HipLibrary::HipLibrary(const std::vector<std::string>& candidates) : library(candidates) {}

void HipLibrary::check(hipError_t status, std::string_view call) const {
  if (status == hipSuccess) {
    return;
  }
  const std::string message = fmt::format("{}: {}", call, hipGetErrorString(status));
  if (status == hipErrorNotSupported) {
    throw Unsupported(message);
  }
  if (status == hipErrorOutOfMemory) {
    throw OutOfMemory(message);
  }
  throw std::runtime_error(fmt::format("{} (error {})", message, static_cast<int>(status)));
}

DeviceInfo HipLibrary::describe(int ordinal) const {
  const auto attribute = [&](hipDeviceAttribute_t which) {
    int value = 0;
    check(hipDeviceGetAttribute(&value, which, ordinal), "hipDeviceGetAttribute");
    return value;
  };
  std::array<char, 256> name{};
  check(hipDeviceGetName(name.data(), name.size() - 1, ordinal), "hipDeviceGetName");
  size_t memory = 0;
  check(hipDeviceTotalMem(&memory, ordinal), "hipDeviceTotalMem");
  int version = 0;
  check(hipRuntimeGetVersion(&version), "hipRuntimeGetVersion");
  DeviceInfo info{.id = std::to_string(ordinal),
                  .name = name.data(),
                  .target = target_of(*this, ordinal),
                  .memory_bytes = static_cast<int64_t>(memory),
                  .cache_bytes = attribute(hipDeviceAttributeL2CacheSize),
                  .compute_units = attribute(hipDeviceAttributeMultiprocessorCount)};
  if (library.find<void()>("gemmbench_emulates_hip") != nullptr) {
    info.mode = Mode::emulated;
    info.emulation_flops = 1.5e8;
    return info;
  }
  info.driver_version =
      fmt::format("HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100, version % 100'000);
  if (const Target* target = find_target(info.target)) {
    info.cache_bytes = std::max<int64_t>(info.cache_bytes, target->infinity_cache_bytes);
  }
  return info;
}

}  // namespace gemmbench::rocm
