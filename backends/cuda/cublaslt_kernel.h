#pragma once

#include <cuda.h>

#include <memory>
#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/gpu/launch_timer.h"

namespace gemmbench::cuda {

/// cuBLASLt as the kernels `cublaslt[algo=N]`, one for each candidate of its heuristic, best first.
/// The library is opened by the first problem that it could take.
class CublasLtKernel {
 public:
  struct Library;

  /// `capability` is 90 for sm_90.
  CublasLtKernel(gpu::LaunchTimer& timer, CUstream stream, int capability);
  CublasLtKernel(const CublasLtKernel&) = delete;
  CublasLtKernel& operator=(const CublasLtKernel&) = delete;
  ~CublasLtKernel();

  /// Never empty: for a problem that the library does not take, `plan` gives the reason.
  std::vector<std::string> names(const Problem& problem);
  void plan(const Problem& problem, Plan& plan, Facts& facts);
  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan);

 private:
  const Library& library_for(const Problem& problem);

  gpu::LaunchTimer& timer_;
  CUstream stream_;
  int capability_;
  std::unique_ptr<Library> library_;
};

}  // namespace gemmbench::cuda
