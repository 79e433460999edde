#pragma once

#include <memory>
#include <string>

#include "backends/rocm/hip_library.h"
#include "backends/support/gpu/plan_program.h"

namespace gemmbench::rocm {

constexpr std::string_view rocblas_name = "rocblas";

/// rocBLAS as a kernel. The library is opened when it is first asked for a plan.
class Rocblas {
 public:
  Rocblas(const HipLibrary& hip, Mode mode);
  ~Rocblas();

  /// Throws Unsupported if the library is absent, or has no call for the problem.
  Plan plan(const Problem& problem, const std::string& target, Facts& facts);
  std::unique_ptr<Program> load(const Problem& problem, gpu::LaunchTimer& timer, void* stream);

  struct Library;

 private:
  Library& library();

  const HipLibrary& hip_;
  Mode mode_;
  std::unique_ptr<Library> library_;
};

}  // namespace gemmbench::rocm
