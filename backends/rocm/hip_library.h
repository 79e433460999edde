#pragma once

#include <hip/hip_runtime_api.h>

#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/shared_library.h"

namespace gemmbench::rocm {

/// Where a ROCm library may be, for each of its `versions`. A file in `variable` replaces them all.
std::vector<std::string> library_candidates(const std::string& stem,
                                            const std::vector<int>& versions, const char* variable);

/// libamdhip64, or the emulator that stands in for it. The types and enumerators of these calls are
/// the same from ROCm 5 to 7.
struct HipLibrary {
  /// Throws a runtime_error that names each file tried.
  explicit HipLibrary(const std::vector<std::string>& candidates);

  /// Turns a failure into an exception: Unsupported, OutOfMemory or a runtime_error.
  void check(hipError_t status, std::string_view call) const;

  /// Its mode is `emulated` if this library is the emulator, however it was found.
  DeviceInfo describe(int ordinal) const;

  SharedLibrary library;
  GEMMBENCH_SYMBOL(hipDeviceGetAttribute);
  GEMMBENCH_SYMBOL(hipDeviceGetName);
  GEMMBENCH_SYMBOL(hipDeviceTotalMem);
  GEMMBENCH_SYMBOL(hipEventCreate);
  GEMMBENCH_SYMBOL(hipEventDestroy);
  GEMMBENCH_SYMBOL(hipEventElapsedTime);
  GEMMBENCH_SYMBOL(hipEventQuery);
  GEMMBENCH_SYMBOL(hipEventRecord);
  GEMMBENCH_SYMBOL(hipFree);
  GEMMBENCH_SYMBOL(hipGetDeviceCount);
  GEMMBENCH_SYMBOL(hipGetErrorString);
  GEMMBENCH_SYMBOL(hipMemcpy);
  GEMMBENCH_SYMBOL(hipMemsetAsync);
  GEMMBENCH_SYMBOL(hipModuleGetFunction);
  GEMMBENCH_SYMBOL(hipModuleLaunchKernel);
  GEMMBENCH_SYMBOL(hipModuleLoad);
  GEMMBENCH_SYMBOL(hipModuleUnload);
  GEMMBENCH_SYMBOL(hipRuntimeGetVersion);
  GEMMBENCH_SYMBOL(hipSetDevice);
  GEMMBENCH_SYMBOL(hipStreamAddCallback);
  GEMMBENCH_SYMBOL(hipStreamCreate);
  GEMMBENCH_SYMBOL(hipStreamDestroy);
  /// The header overloads this one with a template.
  hipError_t (*hipMalloc)(void**,
                          size_t) = library.require<hipError_t(void**, size_t)>("hipMalloc");
};

}  // namespace gemmbench::rocm
