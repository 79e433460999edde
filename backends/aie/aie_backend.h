#pragma once

#include <filesystem>
#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::aie {

/// Lists the NPUs that the amdxdna driver shows in `accel_class`, the array model, and `none`.
std::unique_ptr<Backend> make_backend(std::filesystem::path accel_class = "/sys/class/accel");

}  // namespace gemmbench::aie
