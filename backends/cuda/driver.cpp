#include "backends/cuda/driver.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"

namespace gemmbench::cuda {

Driver::Driver() {
  check(cuInit(0), "starting the driver");
}

void Driver::check(CUresult result, std::string_view action) const {
  if (result == CUDA_SUCCESS) {
    return;
  }
  const char* name = nullptr;
  const char* text = nullptr;
  const bool known = cuGetErrorName(result, &name) == CUDA_SUCCESS &&
                     cuGetErrorString(result, &text) == CUDA_SUCCESS;
  const std::string message = known ? fmt::format("{}: {} ({})", action, text, name)
                                    : fmt::format("{}: error {}", action, static_cast<int>(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw OutOfMemory(message);
  }
  throw std::runtime_error(message);
}

int Driver::attribute(CUdevice device, CUdevice_attribute which) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "asking about the GPU");
  return value;
}

}  // namespace gemmbench::cuda
