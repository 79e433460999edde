#pragma once

#include <cuda.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/gpu/launch_timer.h"

namespace gemmbench::cuda {

/// What a library needs of an open GPU.
struct OpenGpu {
  gpu::LaunchTimer& timer;
  CUstream stream;
  int capability;  ///< 90 for sm_90

  /// Tensor cores truncate their sums of 16-bit products in blocks of this many.
  int truncation_block() const { return capability >= 90 ? 16 : 4; }
};

/// One of NVIDIA's libraries as numbered kernels, one for each candidate of its heuristic, best
/// first. The library is opened by the first problem that it could take.
class LibraryKernel {
 public:
  /// With "cudnn[engine=", the first kernel is `cudnn[engine=0]`.
  explicit LibraryKernel(std::string prefix) : prefix_(std::move(prefix)) {}
  virtual ~LibraryKernel() = default;

  bool runs(const Plan& plan) const {
    return plan.jobs.empty() && plan.kernel.starts_with(prefix_);
  }

  /// Never empty: for a problem that the library does not take, `plan` gives the reason.
  std::vector<std::string> names(const Problem& problem);
  virtual void plan(const Problem& problem, Plan& plan, Facts& facts) = 0;
  virtual std::unique_ptr<Program> load(const Problem& problem, const Plan& plan) = 0;

 protected:
  /// May throw Unsupported.
  virtual size_t count_candidates(const Problem& problem) = 0;

  /// Which of `count` candidates the plan names. Throws Unsupported with `refusal` if none.
  size_t index_of(const Plan& plan, size_t count, const char* refusal) const;

 private:
  std::string name_of(size_t candidate) const;

  std::string prefix_;
};

/// "cuDNN 9.1.0" for 90100.
std::string version_text(std::string_view library, size_t version);

std::unique_ptr<LibraryKernel> make_cublaslt_kernel(const OpenGpu& gpu);
/// Only the engines that a contract can describe. It is not built without cuDNN's headers.
std::unique_ptr<LibraryKernel> make_cudnn_kernel(const OpenGpu& gpu);

}  // namespace gemmbench::cuda
