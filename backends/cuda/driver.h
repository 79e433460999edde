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
  GEMMBENCH_CUDA_SYMBOL(cuInit);
  GEMMBENCH_CUDA_SYMBOL(cuGetErrorName);
  GEMMBENCH_CUDA_SYMBOL(cuGetErrorString);
  GEMMBENCH_CUDA_SYMBOL(cuDriverGetVersion);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceGetCount);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceGet);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceGetName);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceGetAttribute);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceGetPCIBusId);
  GEMMBENCH_CUDA_SYMBOL(cuDeviceTotalMem);
  GEMMBENCH_CUDA_SYMBOL(cuDevicePrimaryCtxRetain);
  GEMMBENCH_CUDA_SYMBOL(cuDevicePrimaryCtxRelease);
  GEMMBENCH_CUDA_SYMBOL(cuCtxSetCurrent);
  GEMMBENCH_CUDA_SYMBOL(cuStreamCreate);
  GEMMBENCH_CUDA_SYMBOL(cuStreamDestroy);
  GEMMBENCH_CUDA_SYMBOL(cuStreamQuery);
  GEMMBENCH_CUDA_SYMBOL(cuStreamSynchronize);
  GEMMBENCH_CUDA_SYMBOL(cuMemAlloc);
  GEMMBENCH_CUDA_SYMBOL(cuMemFree);
  GEMMBENCH_CUDA_SYMBOL(cuMemAllocHost);
  GEMMBENCH_CUDA_SYMBOL(cuMemFreeHost);
  GEMMBENCH_CUDA_SYMBOL(cuMemcpyAsync);
  GEMMBENCH_CUDA_SYMBOL(cuMemsetD8Async);
  GEMMBENCH_CUDA_SYMBOL(cuModuleLoad);
  GEMMBENCH_CUDA_SYMBOL(cuModuleUnload);
  GEMMBENCH_CUDA_SYMBOL(cuModuleGetFunction);
  GEMMBENCH_CUDA_SYMBOL(cuFuncSetAttribute);
  GEMMBENCH_CUDA_SYMBOL(cuFuncGetAttribute);
  GEMMBENCH_CUDA_SYMBOL(cuLaunchKernelEx);
  GEMMBENCH_CUDA_SYMBOL(cuLaunchHostFunc);
  GEMMBENCH_CUDA_SYMBOL(cuEventCreate);
  GEMMBENCH_CUDA_SYMBOL(cuEventDestroy);
  GEMMBENCH_CUDA_SYMBOL(cuEventRecord);
  GEMMBENCH_CUDA_SYMBOL(cuEventQuery);
  GEMMBENCH_CUDA_SYMBOL(cuEventElapsedTime);
  GEMMBENCH_CUDA_SYMBOL(cuTensorMapEncodeTiled);
};

}  // namespace gemmbench::cuda
