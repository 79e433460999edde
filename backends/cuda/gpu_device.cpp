#include "backends/cuda/gpu_device.h"

#include "backends/cuda/compiling_device.h"
#include "backends/cuda/cuda_runtime.h"
#include "backends/cuda/library_kernel.h"
#include "backends/support/gpu/plan_program.h"

namespace gemmbench::cuda {
namespace {

class GpuDevice : public CompilingDevice {
 public:
  GpuDevice(const BackendOptions& options, int index, int capability)
      : CompilingDevice(options, capability), runtime_(index), timer_(runtime_, options.timeout_s) {
    const OpenGpu gpu{timer_, runtime_.stream(), capability};
    cublaslt_ = make_cublaslt_kernel(gpu);
#ifdef GEMMBENCH_HAS_CUDNN
    cudnn_ = make_cudnn_kernel(gpu);
#endif
  }

  std::vector<std::string> kernels(const Problem& problem) override {
    std::vector<std::string> names = cublaslt_->names(problem);
    std::ranges::move(CompilingDevice::kernels(problem), std::back_inserter(names));
    return names;
  }

  std::vector<std::string> convolution_kernels(const Problem& problem) override {
    std::vector<std::string> names = CompilingDevice::convolution_kernels(problem);
    if (cudnn_) {
      std::ranges::move(cudnn_->names(problem), std::back_inserter(names));
    }
    return names;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (LibraryKernel* library = library_of(draft)) {
      library->plan(problem, draft, facts);
      return draft;
    }
    return CompilingDevice::plan(problem, stands_for, std::move(draft), facts);
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    if (LibraryKernel* library = library_of(plan)) {
      return library->load(problem, plan);
    }
    return std::make_unique<gpu::PlanProgram>(timer_, plan);
  }

  void* allocate(int64_t bytes) override { return runtime_.allocate(bytes); }
  void release(void* address) override { runtime_.release(address); }
  void copy(void* to, const void* from, int64_t bytes, bool to_device) override {
    runtime_.copy(to, from, bytes, to_device);
  }

 private:
  /// Null for a recipe.
  LibraryKernel* library_of(const Plan& plan) const {
    for (LibraryKernel* library : {cublaslt_.get(), cudnn_.get()}) {
      if (library != nullptr && library->runs(plan)) {
        return library;
      }
    }
    return nullptr;
  }

  CudaRuntime runtime_;
  gpu::LaunchTimer timer_;
  std::unique_ptr<LibraryKernel> cublaslt_;
  std::unique_ptr<LibraryKernel> cudnn_;  ///< null in a build without it
};

}  // namespace

std::unique_ptr<Device> open_gpu(const BackendOptions& options, int index, int capability) {
  return std::make_unique<GpuDevice>(options, index, capability);
}

}  // namespace gemmbench::cuda
