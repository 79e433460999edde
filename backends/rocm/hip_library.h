#pragma once

#include <hip/hip_runtime_api.h>

#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/shared_library.h"

namespace gemmbench::rocm {

/// The calls that we make. Their types and enumerators are the same from ROCm 5 to 7.
// clang-format off
#define GEMMBENCH_HIP_CALLS(X) \
  X(hipDeviceGetAttribute) X(hipDeviceGetName) X(hipDeviceTotalMem) X(hipEventCreate) \
  X(hipEventDestroy) X(hipEventElapsedTime) X(hipEventQuery) X(hipEventRecord) X(hipFree) \
  X(hipGetDeviceCount) X(hipGetErrorString) X(hipMemcpy) X(hipMemsetAsync) \
  X(hipModuleGetFunction) X(hipModuleLaunchKernel) X(hipModuleLoad) X(hipModuleUnload) \
  X(hipRuntimeGetVersion) X(hipSetDevice) X(hipStreamAddCallback) X(hipStreamCreate) \
  X(hipStreamDestroy)
// clang-format on

/// Where a ROCm library may be, for each of its `versions`. A file in `variable` replaces them all.
std::vector<std::string> library_candidates(const std::string& stem,
                                            const std::vector<int>& versions, const char* variable);

/// libamdhip64, or the emulator that stands in for it.
class HipLibrary {
 public:
  /// Throws a runtime_error that names each file tried.
  explicit HipLibrary(const std::vector<std::string>& candidates);

  /// Turns a failure into an exception: Unsupported, OutOfMemory or a runtime_error.
  void check(hipError_t status, std::string_view call) const;

  /// Its mode is `emulated` if this library is the emulator, however it was found.
  DeviceInfo describe(int ordinal) const;

 private:
  std::string target_of(int ordinal) const;

  SharedLibrary library_;

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator
#define GEMMBENCH_DECLARE(name) decltype(&::name) name = library_.require<decltype(::name)>(#name);
  GEMMBENCH_HIP_CALLS(GEMMBENCH_DECLARE)
#undef GEMMBENCH_DECLARE
  /// The header overloads this one with a template.
  hipError_t (*hipMalloc)(void**,
                          size_t) = library_.require<hipError_t(void**, size_t)>("hipMalloc");
};

}  // namespace gemmbench::rocm
