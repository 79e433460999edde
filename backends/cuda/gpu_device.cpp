#include "backends/cuda/gpu_device.h"

#include "backends/cuda/compiling_device.h"
#include "backends/cuda/cuda_runtime.h"
#include "backends/cuda/library_kernel.h"
#include "backends/cuda/rated_peak.h"
#include "backends/support/gpu/plan_program.h"

namespace gemmbench::cuda {
namespace {

Rating rating_of(const CudaRuntime& runtime, int capability) {
  const auto value = [&](CUdevice_attribute which) -> double { return runtime.attribute(which); };
  return {.capability = capability,
          .multiprocessors = value(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .clock_hz = 1e3 * value(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memory_clock_hz = 1e3 * value(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .memory_bus_bits = value(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)};
}

class GpuDevice : public CompilingDevice {
 public:
  GpuDevice(const BackendOptions& options, int index, int capability)
      : CompilingDevice(options, capability),
        runtime_(index),
        timer_(runtime_, options.timeout_s),
        rating_(rating_of(runtime_, capability)) {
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

  Ceiling ceiling(const Problem& problem) override {
    return rated_peak(rating_, problem.a.type, problem.b.type);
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
  Rating rating_;
  std::unique_ptr<LibraryKernel> cublaslt_;
  std::unique_ptr<LibraryKernel> cudnn_;  ///< null in a build without it
};

}  // namespace

std::unique_ptr<Device> open_gpu(const BackendOptions& options, int index, int capability) {
  return std::make_unique<GpuDevice>(options, index, capability);
}

}  // namespace gemmbench::cuda
