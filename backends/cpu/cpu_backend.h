#pragma once

#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::cpu {

/// The host's processors as one device, "0".
std::unique_ptr<Backend> make_backend();

}  // namespace gemmbench::cpu
