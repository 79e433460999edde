#include <algorithm>

#include "backends/support/host_program.h"
#include "harness/gemm/text.h"
#include "harness/selftest/faults.h"

// The self-test's kernels as a backend, so that they take the same path as any other.

namespace gemmbench::selftest {
namespace {

class ModelProgram : public HostProgram {
 public:
  explicit ModelProgram(Kernel kernel) : kernel_(std::move(kernel)) {}
  void run(const Addresses& addresses) override { kernel_(addresses); }

 private:
  Kernel kernel_;
};

class ModelDevice : public Device {
 public:
  std::vector<std::string> kernels(const Problem& /*problem*/) override {
    std::vector<std::string> names(kernels_.size());
    std::ranges::transform(kernels_, names.begin(), &NamedKernel::name);
    return names;
  }

  std::vector<std::string> convolution_kernels(const Problem& /*problem*/) override {
    std::vector<std::string> names;
    for (const NamedKernel& kernel : joined({right_kernels(), convolution_faults()})) {
      names.emplace_back(kernel.name);
    }
    return names;
  }

  Plan plan(const Problem& problem, const Problem* /*stands_for*/, Plan draft,
            Facts& /*facts*/) override {
    const NamedKernel& kernel = find(draft.kernel, problem);
    if (kernel.takes != nullptr && !kernel.takes(problem.c.type.element)) {
      throw Unsupported("this kernel does not sum in the type of C");
    }
    draft.contract = kernel.declared;
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    return std::make_unique<ModelProgram>(make_kernel(problem, find(plan.kernel, problem).model));
  }

 private:
  const NamedKernel& find(const std::string& name, const Problem& problem) {
    const auto found = std::ranges::find(kernels_, name, &NamedKernel::name);
    if (found == kernels_.end()) {
      throw InputError(unknown_name("selftest kernel", name, kernels(problem)));
    }
    return *found;
  }

  Kernels kernels_ = joined({right_kernels(), all_faults()});
};

class ModelBackend : public Backend {
 public:
  /// The second has memory of its own, and checks large problems by their stand-ins.
  std::vector<DeviceInfo> devices(const BackendOptions& /*options*/) override {
    return {{.id = "0", .name = "model kernels", .host_memory = true},
            {.id = "emulated",
             .name = "model kernels",
             .mode = Mode::emulated,
             .emulation_flops = 0x1p22}};
  }

  std::unique_ptr<Device> open(const BackendOptions& /*options*/,
                               const std::string& /*id*/) override {
    return std::make_unique<ModelDevice>();
  }
};

}  // namespace
}  // namespace gemmbench::selftest

const gb_backend* gemmbench_backend() {
  using namespace gemmbench;
  return export_backend("selftest", std::make_unique<selftest::ModelBackend>());
}
