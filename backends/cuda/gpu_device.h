#pragma once

#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::cuda {

/// The GPU at that index, with recipes and NVIDIA's libraries as its kernels.
std::unique_ptr<Device> open_gpu(const BackendOptions& options, int index, int capability);

}  // namespace gemmbench::cuda
