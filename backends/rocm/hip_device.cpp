#include "backends/rocm/hip_device.h"

#include "backends/rocm/compiling_device.h"
#include "backends/rocm/hip_stream.h"
#include "backends/rocm/matrix_peak.h"
#include "backends/rocm/rocblas_kernel.h"

namespace gemmbench::rocm {
namespace {

class HipDevice : public CompilingDevice {
 public:
  HipDevice(HipLibrary hip, int ordinal, const DeviceInfo& info, const BackendOptions& options)
      : CompilingDevice(info.target, options),
        hip_(std::move(hip)),
        stream_(hip_, ordinal),
        timer_(stream_, options.timeout_s),
        rocblas_(hip_, info.mode),
        peak_(hip_, ordinal, info) {}

  std::vector<std::string> kernels(const Problem& problem) override {
    std::vector<std::string> names = CompilingDevice::kernels(problem);
    names.emplace_back(rocblas_name);
    return names;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (draft.kernel == rocblas_name && draft.jobs.empty()) {
      return rocblas_.plan(problem, target(), facts);
    }
    if (problem.convolution) {
      peak_.record(problem.a.type.element, facts);
    }
    return CompilingDevice::plan(problem, stands_for, std::move(draft), facts);
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    if (plan.jobs.empty()) {
      return rocblas_.load(problem, timer_, stream_.get());
    }
    return std::make_unique<gpu::PlanProgram>(timer_, plan);
  }

  void* allocate(int64_t bytes) override {
    void* address = nullptr;
    hip_.check(hip_.hipMalloc(&address, bytes), "hipMalloc");
    return address;
  }

  void release(void* address) override { std::ignore = hip_.hipFree(address); }

  void copy(void* to, const void* from, int64_t bytes, bool to_device) override {
    hip_.check(
        hip_.hipMemcpy(to, from, bytes, to_device ? hipMemcpyHostToDevice : hipMemcpyDeviceToHost),
        "hipMemcpy");
  }

 private:
  HipLibrary hip_;
  HipStream stream_;
  gpu::LaunchTimer timer_;
  Rocblas rocblas_;
  MatrixPeak peak_;
};

}  // namespace

std::unique_ptr<Device> open_hip_device(HipLibrary hip, int ordinal,
                                        const BackendOptions& options) {
  const DeviceInfo info = hip.describe(ordinal);
  return std::make_unique<HipDevice>(std::move(hip), ordinal, info, options);
}

}  // namespace gemmbench::rocm
