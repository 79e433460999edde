#pragma once

#include <memory>
#include <optional>

#include "backends/api/backend.h"
#include "backends/xe/gpu.h"

namespace gemmbench::xe {

std::unique_ptr<Device> open_hardware(const BackendOptions& options, const Gpu& gpu);

/// Runs kernels on `emulator`, once Intel's driver, as `captured`, has shown that it can load them.
std::unique_ptr<Device> open_emulated(const BackendOptions& options, const Target& target,
                                      const Gpu& emulator, const std::optional<Gpu>& captured);

}  // namespace gemmbench::xe
