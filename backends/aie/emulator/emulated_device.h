#pragma once

#include <memory>

#include "backends/aie/array.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// A device that plans for `array`, and runs the plans on the array model.
std::unique_ptr<Device> make_emulated_device(const Array& array, int threads);

}  // namespace gemmbench::aie
