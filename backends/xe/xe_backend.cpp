#include "backends/xe/xe_backend.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/support/sysfs.h"
#include "backends/xe/compiling_device.h"
#include "backends/xe/driven_device.h"
#include "backends/xe/emulation.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {
namespace {

namespace fs = std::filesystem;

bool lists_intel_gpu(const fs::path& drm_class) {
  return std::ranges::any_of(sysfs::entries(drm_class), [](const fs::path& entry) {
    return entry.filename().string().starts_with("renderD") &&
           sysfs::value(entry / "device/vendor") == "0x8086";
  });
}

/// Our emulator is never among them, even if the user's environment names it as a driver.
std::vector<Gpu> find_hardware() {
  std::vector<Gpu> gpus = find_gpus();
  std::erase_if(gpus, [](const Gpu& gpu) { return gpu.is_emulator; });
  return gpus;
}

DeviceInfo describe_hardware(const BackendOptions& options, const Gpu& gpu, size_t index) {
  DeviceInfo device{.id = std::to_string(index),
                    .name = gpu.name,
                    .target = gpu.target.name,
                    .driver_version = gpu.driver_version,
                    // With the driver's cache on disk, jit_s would be the time to read a file.
                    .environment = {"NEO_CACHE_PERSISTENT=0"},
                    .memory_bytes = gpu.memory_bytes,
                    .cache_bytes = gpu.cache_bytes,
                    .compute_units = gpu.xe_cores};
  if (!options.target.empty() && find_target(options.target).name != gpu.target.name) {
    device.problem = fmt::format("it is {}; for --target {}, use --device emulated or none",
                                 gpu.target.name, options.target);
  }
  return device;
}

class XeBackend : public Backend {
 public:
  explicit XeBackend(fs::path drm_class) : drm_class_(std::move(drm_class)) {}

  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    const Target target = find_target(options.target);
    std::vector<DeviceInfo> found = hardware(options);
    found.push_back(describe_emulated(options, target));
    found.push_back(
        {.id = "none", .name = "no device", .target = target.name, .mode = Mode::compile_only});
    return found;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    const Target target = find_target(options.target);
    if (id == "none") {
      return std::make_unique<CompilingDevice>(options, target, target.ocloc_name());
    }
    if (id != "emulated") {
      return open_hardware(options, find_hardware().at(parse_integer(id, "--device")));
    }
    std::optional<Gpu> emulator;
    std::optional<Gpu> captured;
    for (const Gpu& gpu : find_gpus()) {
      (gpu.is_emulator ? emulator : captured) = gpu;
    }
    if (!emulator) {
      throw std::runtime_error("the Level Zero loader did not take the emulator's driver");
    }
    return open_emulated(options, target, *emulator, captured);
  }

 private:
  std::vector<DeviceInfo> hardware(const BackendOptions& options) const {
    std::vector<DeviceInfo> found;
    std::string reason = "no driver offers it";
    try {
      for (const Gpu& gpu : find_hardware()) {
        found.push_back(describe_hardware(options, gpu, found.size()));
      }
    } catch (const std::runtime_error& error) {
      reason = error.what();
    }
    if (found.empty() && lists_intel_gpu(drm_class_)) {
      found.push_back(
          {.id = "0",
           .name = "Intel GPU",
           .problem = fmt::format(
               "Level Zero cannot open it ({}). It needs the loader, a driver as new as the GPU, "
               "and access to /dev/dri/renderD* (the render group); --device emulated runs "
               "without it",
               reason)});
    }
    return found;
  }

  fs::path drm_class_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(fs::path drm_class) {
  return std::make_unique<XeBackend>(std::move(drm_class));
}

}  // namespace gemmbench::xe
