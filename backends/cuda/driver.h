#pragma once

#include <cuda.h>

#include <string_view>

#include "backends/cuda/toolkit.h"

namespace gemmbench::cuda {

/// The driver API, started. Constructing it throws where there is no driver or no GPU.
struct Driver {
  Driver();

  /// Throws OutOfMemory or a runtime_error that names `action` and the driver's reason.
  void check(CUresult result, std::string_view action) const;
  int attribute(CUdevice device, CUdevice_attribute which) const;

  SharedLibrary library{{"libcuda.so.1"}};
  GEMMBENCH_SYMBOL(cuInit);
  GEMMBENCH_SYMBOL(cuGetErrorName);
  GEMMBENCH_SYMBOL(cuGetErrorString);
  GEMMBENCH_SYMBOL(cuDriverGetVersion);
  GEMMBENCH_SYMBOL(cuDeviceGetCount);
  GEMMBENCH_SYMBOL(cuDeviceGet);
  GEMMBENCH_SYMBOL(cuDeviceGetName);
  GEMMBENCH_SYMBOL(cuDeviceGetAttribute);
  GEMMBENCH_SYMBOL(cuDeviceGetPCIBusId);
  GEMMBENCH_SYMBOL(cuDeviceTotalMem);
  GEMMBENCH_SYMBOL(cuDevicePrimaryCtxRetain);
  GEMMBENCH_SYMBOL(cuDevicePrimaryCtxRelease);
  GEMMBENCH_SYMBOL(cuCtxSetCurrent);
  GEMMBENCH_SYMBOL(cuStreamCreate);
  GEMMBENCH_SYMBOL(cuStreamDestroy);
  GEMMBENCH_SYMBOL(cuStreamQuery);
  GEMMBENCH_SYMBOL(cuStreamSynchronize);
  GEMMBENCH_SYMBOL(cuMemAlloc);
  GEMMBENCH_SYMBOL(cuMemFree);
  GEMMBENCH_SYMBOL(cuMemAllocHost);
  GEMMBENCH_SYMBOL(cuMemFreeHost);
  GEMMBENCH_SYMBOL(cuMemcpyAsync);
  GEMMBENCH_SYMBOL(cuMemsetD8Async);
  GEMMBENCH_SYMBOL(cuModuleLoad);
  GEMMBENCH_SYMBOL(cuModuleUnload);
  GEMMBENCH_SYMBOL(cuModuleGetFunction);
  GEMMBENCH_SYMBOL(cuFuncSetAttribute);
  GEMMBENCH_SYMBOL(cuFuncGetAttribute);
  GEMMBENCH_SYMBOL(cuLaunchKernelEx);
  GEMMBENCH_SYMBOL(cuLaunchHostFunc);
  GEMMBENCH_SYMBOL(cuEventCreate);
  GEMMBENCH_SYMBOL(cuEventDestroy);
  GEMMBENCH_SYMBOL(cuEventRecord);
  GEMMBENCH_SYMBOL(cuEventQuery);
  GEMMBENCH_SYMBOL(cuEventElapsedTime);
  GEMMBENCH_SYMBOL(cuTensorMapEncodeTiled);
};

}  // namespace gemmbench::cuda
