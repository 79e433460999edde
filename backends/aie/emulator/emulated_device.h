#pragma once

#include <memory>

#include "backends/aie/array.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// A device that plans for `array`, and runs the plans on the array model. A recipe's
/// binaries cannot run there, so its cases are compile-only.
std::unique_ptr<Device> make_emulated_device(const Array& array, const BackendOptions& options);

}  // namespace gemmbench::aie
