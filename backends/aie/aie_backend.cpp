#include "backends/aie/aie_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "backends/aie/emulator/emulated_device.h"
#include "backends/aie/npu_device.h"
#include "backends/aie/recipe_device.h"
#include "backends/support/sysfs.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

namespace fs = std::filesystem;

/// The PCI folders of AMD's NPUs. Other vendors' accelerators are in the same class.
std::vector<fs::path> find_npus(const fs::path& accel_class) {
  std::vector<fs::path> npus;
  std::error_code absent;
  for (const fs::path& entry : sysfs::entries(accel_class)) {
    const fs::path device = entry / "device";
    if (fs::read_symlink(device / "driver", absent).filename() == "amdxdna") {
      npus.push_back(device);
    }
  }
  return npus;
}

const Array& array_of(const fs::path& npu) {
  return find_array(sysfs::value(npu / "device") == "0x1502" ? "npu1" : "npu2");
}

std::unique_ptr<Npu> open_for_target(const BackendOptions& options, const fs::path& npu) {
  if (!options.target.empty() && &find_array(options.target) != &array_of(npu)) {
    throw std::runtime_error(
        fmt::format("this NPU is {}, not {}", array_of(npu).name, options.target));
  }
  return open_npu(options, fs::canonical(npu).filename());
}

DeviceInfo describe_npu(const BackendOptions& options, const fs::path& npu, size_t index) {
  const Array& array = array_of(npu);
  DeviceInfo device{.id = std::to_string(index),
                    .name = fmt::format("AMD {} NPU", array.product),
                    .target = std::string(array.name),
                    .host_memory = true,
                    .compute_units = array.columns * core_rows};
  try {
    device.driver_version = open_for_target(options, npu)->runtime_version();
  } catch (const std::runtime_error& error) {
    device.problem = fmt::format("{}. --device emulated needs no NPU", error.what());
  }
  return device;
}

/// Unless told otherwise, plans are for the machine's own NPU.
const Array& chosen_array(const BackendOptions& options, const std::vector<fs::path>& npus) {
  return options.target.empty() && !npus.empty() ? array_of(npus[0]) : find_array(options.target);
}

class AieBackend : public Backend {
 public:
  explicit AieBackend(fs::path accel_class) : accel_class_(std::move(accel_class)) {}

  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    const std::vector<fs::path> npus = find_npus(accel_class_);
    const std::string target(chosen_array(options, npus).name);
    std::vector<DeviceInfo> found;
    found.reserve(npus.size() + 2);
    for (const fs::path& npu : npus) {
      found.push_back(describe_npu(options, npu, found.size()));
    }
    found.push_back({.id = "emulated",
                     .name = target + " array model",
                     .target = target,
                     .mode = Mode::emulated,
                     .host_memory = true});
    found.push_back({.id = "none",
                     .name = target + ", compile only",
                     .target = target,
                     .mode = Mode::compile_only,
                     .host_memory = true});
    return found;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    const std::vector<fs::path> npus = find_npus(accel_class_);
    if (id == "emulated") {
      return make_emulated_device(chosen_array(options, npus), options);
    }
    if (id == "none") {
      return std::make_unique<RecipeDevice>(chosen_array(options, npus), options);
    }
    std::vector<std::string> known = {"emulated", "none"};
    for (size_t index = 0; index < npus.size(); ++index) {
      if (known.emplace_back(std::to_string(index)) == id) {
        return make_npu_device(array_of(npus[index]), options,
                               open_for_target(options, npus[index]));
      }
    }
    throw InputError(unknown_name("AIE device", id, known));
  }

 private:
  fs::path accel_class_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(fs::path accel_class) {
  return std::make_unique<AieBackend>(std::move(accel_class));
}

}  // namespace gemmbench::aie
