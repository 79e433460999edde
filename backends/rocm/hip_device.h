#pragma once

#include "backends/api/backend.h"
#include "backends/rocm/hip_library.h"

namespace gemmbench::rocm {

/// A GPU, or one of the emulator's: nothing but the library differs.
std::unique_ptr<Device> open_hip_device(HipLibrary hip, int ordinal, const BackendOptions& options);

}  // namespace gemmbench::rocm
