#include "backends/rocm/rocm_backend.h"

#include <fmt/format.h>

#include <fstream>

#include "backends/rocm/compiling_device.h"
#include "backends/rocm/hip_device.h"
#include "backends/rocm/targets.h"
#include "backends/rocm/toolchain.h"
#include "backends/support/sysfs.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm {
namespace {

namespace fs = std::filesystem;

constexpr const char* default_target = "gfx942";

HipLibrary open_vendor_library() {
  return HipLibrary(library_candidates("libamdhip64", {7, 6, 5}, "GEMMBENCH_HIP_LIBRARY"));
}

HipLibrary open_emulator(const BackendOptions& options) {
  return HipLibrary({options.module_dir + "/rocm/libhip_emulator.so"});
}

/// The driver lists processors too, as nodes without SIMD units.
bool lists_a_gpu(const fs::path& topology) {
  for (const fs::path& node : sysfs::entries(topology)) {
    std::ifstream properties(node / "properties");
    for (std::string key, value; properties >> key >> value;) {
      if (key == "simd_count" && value != "0") {
        return true;
      }
    }
  }
  return false;
}

std::vector<DeviceInfo> find_gpus(const fs::path& topology, const std::string& wanted_target) {
  std::vector<DeviceInfo> gpus;
  try {
    const HipLibrary hip = open_vendor_library();
    int count = 0;
    hip.check(hip.hipGetDeviceCount(&count), "hipGetDeviceCount");
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      DeviceInfo& gpu = gpus.emplace_back(hip.describe(ordinal));
      if (!wanted_target.empty() && gpu.target != wanted_target) {
        gpu.problem = fmt::format("it is a {}; for {}, add --device emulated or --device none",
                                  gpu.target, wanted_target);
      }
    }
  } catch (const std::runtime_error& error) {
    if (lists_a_gpu(topology)) {
      return {{.id = "0",
               .name = "AMD GPU",
               .problem = fmt::format("{}. Install ROCm 5 to 7 or set ROCM_PATH, and check that "
                                      "you can open /dev/kfd (the group 'render')",
                                      error.what())}};
    }
  }
  return gpus;
}

/// The emulator is built for one instruction set: its speed comes from wide vectors and FMA.
bool processor_runs_emulator() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

/// The emulator has a device for each target, in their order.
int emulated_ordinal(const std::string& target) {
  return static_cast<int>(find_target(target) - targets.data());
}

DeviceInfo describe_emulated(const std::string& target, const BackendOptions& options) {
  DeviceInfo info{.name = target + " emulator", .target = target, .mode = Mode::emulated};
  if (find_target(target) == nullptr) {
    std::vector<std::string_view> names(targets.size());
    std::ranges::transform(targets, names.begin(), &Target::name);
    info.problem = fmt::format("the emulator runs {}, not {}", fmt::join(names, ", "), target);
  } else if (!processor_runs_emulator()) {
    info.problem = "the emulator needs a processor with AVX2 and FMA";
  } else if (find_objdump().empty()) {
    info.problem = "the emulator needs llvm-objdump: install llvm-22";
  } else {
    info = open_emulator(options).describe(emulated_ordinal(target));
  }
  info.id = "emulated";
  return info;
}

class RocmBackend : public Backend {
 public:
  explicit RocmBackend(fs::path topology) : topology_(std::move(topology)) {}

  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    std::string target = to_lower(without_features(options.target));
    if (!target.empty() && !target.starts_with("gfx")) {
      throw InputError(
          fmt::format("a target is a name such as {}, not '{}'", default_target, options.target));
    }
    std::vector<DeviceInfo> found = find_gpus(topology_, target);
    if (target.empty()) {
      target = found.empty() || found[0].target.empty() ? default_target : found[0].target;
    }
    found.push_back(describe_emulated(target, options));
    const Target* known = find_target(target);
    found.push_back({.id = "none",
                     .name = target + " compiler",
                     .target = target,
                     .mode = Mode::compile_only,
                     .compute_units = known != nullptr ? known->compute_units : 0});
    return found;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    const std::vector<DeviceInfo> all = devices(options);
    const auto device = std::ranges::find(all, id, &DeviceInfo::id);
    if (device == all.end() || !device->problem.empty()) {
      throw InputError(device == all.end() ? "there is no ROCm device " + id : device->problem);
    }
    if (id == "none") {
      return std::make_unique<CompilingDevice>(device->target, options);
    }
    if (id == "emulated") {
      return open_hip_device(open_emulator(options), emulated_ordinal(device->target), options);
    }
    return open_hip_device(open_vendor_library(), std::stoi(id), options);
  }

 private:
  fs::path topology_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(fs::path topology) {
  return std::make_unique<RocmBackend>(std::move(topology));
}

}  // namespace gemmbench::rocm
