#pragma once

#include <filesystem>
#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::rocm {

/// `topology` is where the kernel's driver lists the GPUs, whether or not HIP can open them.
std::unique_ptr<Backend> make_backend(
    std::filesystem::path topology = "/sys/class/kfd/kfd/topology/nodes");

}  // namespace gemmbench::rocm
