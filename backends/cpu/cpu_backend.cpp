#include "backends/cpu/cpu_backend.h"

#include <omp.h>

#include <map>
#include <utility>

#include "backends/cpu/disassembly.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/roofline.h"
#include "backends/support/processor.h"
#include "backends/support/shared_library.h"
#include "harness/gemm/text.h"

namespace gemmbench::cpu {
namespace {

constexpr const char* device_id = "0";

class CpuDevice : public Device {
 public:
  explicit CpuDevice(const BackendOptions& options)
      : recipe_kernel_(make_recipe_kernel(options)), roofline_(options.threads) {
    if (!options.library.empty()) {
      add("library", make_cblas_kernel(options));
      return;
    }
    add("tuned", make_tuned_kernel(options));
    add("reference", make_reference_kernel(options));
    add("onednn", make_onednn_kernel(options));
    add("onednn-plain", make_plain_onednn_kernel(options));
  }

  std::vector<std::string> kernels(const Problem& problem) override {
    std::vector<std::string> names = names_;
    std::erase_if(names,
                  [&](const std::string& name) { return !kernels_.at(name)->takes(problem); });
    return names;
  }

  std::vector<std::string> convolution_kernels(const Problem& problem) override {
    return kernels(problem);
  }

  Plan plan(const Problem& problem, const Problem* /*stands_for*/, Plan draft,
            Facts& facts) override {
    Kernel& kernel = find(draft);
    if (const auto reason = find_unsupported_types(problem)) {
      throw Unsupported(*reason);
    }
    kernel.plan(problem, draft, facts);
    return draft;
  }

  void inspect(const Plan& plan, Facts& facts) override {
    count_instructions(plan.jobs.at(0).binary, facts);
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    return find(plan).load(problem, plan);
  }

  Ceiling ceiling(const Problem& problem) override { return roofline_.ceiling(problem); }

 private:
  void add(std::string name, std::unique_ptr<Kernel> kernel) {
    kernels_[name] = std::move(kernel);
    names_.push_back(std::move(name));
  }

  Kernel& find(const Plan& plan) const {
    if (!plan.jobs.empty() || !plan.settings.empty()) {
      return *recipe_kernel_;
    }
    const auto found = kernels_.find(plan.kernel);
    if (found == kernels_.end()) {
      throw InputError(unknown_name("cpu kernel", plan.kernel, names_));
    }
    return *found->second;
  }

  std::vector<std::string> names_;  ///< best first
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::unique_ptr<Kernel> recipe_kernel_;
  Roofline roofline_;
};

/// Two threads that the scheduler puts on one processor spin for each other, which turns
/// microseconds into a time slice. Pinning prevents that, but not for a run that takes only some
/// processors, which may share the machine with others, nor for a library whose own threads would
/// inherit one processor.
std::vector<std::string> thread_placement(const BackendOptions& options) {
  const bool chosen_by_user = !environment_variable("OMP_PROC_BIND").empty();
  if (chosen_by_user || options.threads != omp_get_num_procs() || !options.library.empty()) {
    return {};
  }
  return {"OMP_PROC_BIND=close"};
}

class CpuBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    return {{.id = device_id,
             .name = processor_name(),
             .target = processor_architecture(),
             .environment = thread_placement(options),
             .host_memory = true,
             .cache_bytes = last_level_cache_bytes()}};
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    if (id != device_id) {
      throw InputError(unknown_name("cpu device", id, {device_id}));
    }
    return std::make_unique<CpuDevice>(options);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CpuBackend>();
}

}  // namespace gemmbench::cpu
