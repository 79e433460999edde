#pragma once

#include <cuda.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/gpu/launch_timer.h"

namespace gemmbench::cuda {

/// cuDNN as the kernels `cudnn[engine=N]`: the candidates of its heuristic that a contract can
/// describe, best first. The library is opened by the first convolution that it could take.
class CudnnKernel {
 public:
  struct Library;
  struct Engine;

  /// `capability` is 90 for sm_90.
  CudnnKernel(gpu::LaunchTimer& timer, CUstream stream, int capability);
  CudnnKernel(const CudnnKernel&) = delete;
  CudnnKernel& operator=(const CudnnKernel&) = delete;
  ~CudnnKernel();

  /// Never empty: for a problem that the library does not take, `plan` gives the reason.
  std::vector<std::string> names(const Problem& problem);
  void plan(const Problem& problem, Plan& plan, Facts& facts);
  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan);

 private:
  std::vector<Engine>& engines_for(const Problem& problem);
  Engine& find_engine(const Problem& problem, const std::string& name);

  gpu::LaunchTimer& timer_;
  CUstream stream_;
  int capability_;
  std::unique_ptr<Library> library_;
  std::optional<Problem> last_problem_;
  std::vector<Engine> last_engines_;  ///< kept, since a problem is asked about many times
};

}  // namespace gemmbench::cuda
