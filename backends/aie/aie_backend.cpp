#include "backends/aie/aie_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "backends/aie/emulator/emulated_device.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

namespace fs = std::filesystem;

/// The PCI folders of AMD's NPUs. Other vendors' accelerators are in the same class.
std::vector<fs::path> find_npus(const fs::path& accel_class) {
  std::vector<fs::path> npus;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(accel_class, absent)) {
    const fs::path device = entry.path() / "device";
    if (fs::read_symlink(device / "driver", absent).filename() == "amdxdna") {
      npus.push_back(device);
    }
  }
  std::ranges::sort(npus);
  return npus;
}

const Array& array_of(const fs::path& npu) {
  std::string pci_id;
  std::ifstream(npu / "device") >> pci_id;
  return find_array(pci_id == "0x1502" ? "npu1" : "npu2");
}

class AieBackend : public Backend {
 public:
  explicit AieBackend(fs::path accel_class) : accel_class_(std::move(accel_class)) {}

  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    std::vector<DeviceInfo> found;
    for (const fs::path& npu : find_npus(accel_class_)) {
      const Array& array = array_of(npu);
      found.push_back({.id = std::to_string(found.size()),
                       .name = fmt::format("AMD {} NPU", array.product),
                       .target = std::string(array.name),
                       .problem = "this build cannot drive an NPU; --device emulated checks the "
                                  "plans on the array model"});
    }
    // Unless told otherwise, the model is of the machine's own NPU.
    const Array& modelled =
        find_array(options.target.empty() && !found.empty() ? found[0].target : options.target);
    found.push_back({.id = "emulated",
                     .name = fmt::format("{} array model", modelled.name),
                     .target = std::string(modelled.name),
                     .mode = Mode::emulated,
                     .host_memory = true});
    return found;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    std::vector<std::string> known;
    for (const DeviceInfo& device : devices(options)) {
      if (device.id != id) {
        known.push_back(device.id);
      } else if (device.problem.empty()) {
        return make_emulated_device(find_array(device.target), options.threads);
      } else {
        throw std::runtime_error(device.problem);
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
