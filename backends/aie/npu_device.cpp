#include "backends/aie/npu_device.h"

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "backends/aie/direct_program.h"
#include "backends/aie/host_program.h"
#include "backends/aie/mlir.h"
#include "backends/aie/recipe_device.h"
#include "backends/aie/recipe_settings.h"
#include "backends/support/shared_library.h"

namespace gemmbench::aie {
namespace {

class NpuDevice : public RecipeDevice {
 public:
  NpuDevice(const Array& array, const BackendOptions& options, std::unique_ptr<Npu> npu)
      : RecipeDevice(array, options), npu_(std::move(npu)) {}

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    auto next = plan.launches.begin();
    const auto load_next = [&](const Problem& product) {
      const Launch& launch = *next++;
      return npu_->load(image_of(plan, launch), launch.entry,
                        {data_bytes(product, Role::a), data_bytes(product, Role::b),
                         data_bytes(product, Role::c)});
    };
    const auto schedule = RecipeSettings(plan.settings).schedule(array(), problem);
    if (!schedule) {
      return make_direct_program(load_next(problem));
    }
    const auto load_pass = [&](const LaunchKind& kind) {
      return load_next(problem_of_launch(kind));
    };
    return std::make_unique<HostProgram>(problem, *schedule, load_pass, options().threads);
  }

 private:
  std::unique_ptr<Npu> npu_;
};

SharedLibrary open_xrt_host(const BackendOptions& options) {
  const std::string host = options.module_dir + "/aie/xrt.so";
  if (!std::filesystem::exists(host)) {
    throw std::runtime_error(
        "gemmbench was built without XRT; install XRT with its NPU plug-in, and run CMake again");
  }
  try {
    return SharedLibrary({host});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "{}; install the XRT that gemmbench was built with, or build it again", error.what()));
  }
}

}  // namespace

std::unique_ptr<Npu> open_npu(const BackendOptions& options, const std::string& pci_address) {
  const auto open =
      open_xrt_host(options).require<decltype(gemmbench_open_npu)>("gemmbench_open_npu");
  return std::unique_ptr<Npu>(open(pci_address.c_str(), options.timeout_s));
}

std::unique_ptr<Device> make_npu_device(const Array& array, const BackendOptions& options,
                                        std::unique_ptr<Npu> npu) {
  return std::make_unique<NpuDevice>(array, options, std::move(npu));
}

}  // namespace gemmbench::aie
