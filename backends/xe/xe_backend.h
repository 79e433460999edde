#pragma once

#include <filesystem>
#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::xe {

/// `drm_class` is where the kernel lists GPUs, which shows those that Level Zero cannot see.
std::unique_ptr<Backend> make_backend(std::filesystem::path drm_class = "/sys/class/drm");

}  // namespace gemmbench::xe
