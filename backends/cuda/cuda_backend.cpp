#include "backends/cuda/cuda_backend.h"

#include <fmt/format.h>

#include <sstream>

#include "backends/cuda/compiling_device.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/gpu_device.h"
#include "backends/support/sysfs.h"
#include "harness/gemm/text.h"

namespace gemmbench::cuda {
namespace {

constexpr const char* no_device = "none";
constexpr int default_capability = 90;

/// 90 for "sm_90" or "sm_90a"; 0 for anything else.
int capability_of(const std::string& target) {
  int capability = 0;
  std::istringstream(target.substr(target.find('_') + 1)) >> capability;
  const std::string plain = fmt::format("sm_{}", capability);
  return to_lower(target) == plain || to_lower(target) == plain + "a" ? capability : 0;
}

DeviceInfo describe_gpu(const Driver& driver, int index) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  size_t memory_bytes = 0;
  int version = 0;
  for (const CUresult result :
       {driver.cuDeviceGet(&device, index),
        driver.cuDeviceGetName(name.data(), name.size(), device),
        driver.cuDeviceTotalMem(&memory_bytes, device), driver.cuDriverGetVersion(&version)}) {
    driver.check(result, "asking about the GPU");
  }
  return {.id = std::to_string(index),
          .name = name.data(),
          .target = fmt::format(
              "sm_{}{}", driver.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
              driver.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          .driver_version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
          .memory_bytes = static_cast<int64_t>(memory_bytes),
          .cache_bytes = driver.attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .compute_units = driver.attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
}

bool has_nvidia_display_device() {
  return std::ranges::any_of(sysfs::entries("/sys/bus/pci/devices"), [](const auto& device) {
    return sysfs::value(device / "vendor") == "0x10de" &&
           sysfs::value(device / "class").starts_with("0x03");
  });
}

std::vector<DeviceInfo> find_gpus() {
  try {
    const Driver driver;
    int count = 0;
    driver.check(driver.cuDeviceGetCount(&count), "counting GPUs");
    std::vector<DeviceInfo> gpus(count);
    for (int i = 0; i < count; ++i) {
      gpus[i] = describe_gpu(driver, i);
    }
    return gpus;
  } catch (const std::runtime_error& error) {
    if (!has_nvidia_display_device()) {
      return {};
    }
    return {
        {.id = "0",
         .name = "NVIDIA GPU",
         .problem = fmt::format("{}. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or only compile "
                                "with --device none",
                                error.what())}};
  }
}

class CudaBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    std::vector<DeviceInfo> all = find_gpus();
    int capability = capability_of(options.target);
    for (DeviceInfo& gpu : all) {
      if (capability == 0) {
        capability = capability_of(gpu.target);
      }
      if (!options.target.empty() && gpu.problem.empty() &&
          capability_of(options.target) != capability_of(gpu.target)) {
        gpu.problem = fmt::format("it is {}; to compile for {}, add --device none", gpu.target,
                                  options.target);
      }
    }
    const bool known = options.target.empty() || capability_of(options.target) > 0;
    all.push_back(
        {.id = no_device,
         .name = no_device,
         .target = fmt::format("sm_{}", capability > 0 ? capability : default_capability),
         .mode = Mode::compile_only,
         .problem = known ? "" : fmt::format("a target is like sm_90, not '{}'", options.target)});
    return all;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    const std::vector<DeviceInfo> all = devices(options);
    const auto found = std::ranges::find(all, id, &DeviceInfo::id);
    if (found == all.end()) {
      throw InputError(fmt::format("there is no cuda device '{}'", id));
    }
    if (id == no_device) {
      return std::make_unique<CompilingDevice>(options, capability_of(found->target));
    }
    return open_gpu(options, static_cast<int>(found - all.begin()), capability_of(found->target));
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace gemmbench::cuda
