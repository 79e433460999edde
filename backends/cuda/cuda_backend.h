#pragma once

#include <memory>

#include "backends/api/backend.h"

namespace gemmbench::cuda {

std::unique_ptr<Backend> make_backend();

}  // namespace gemmbench::cuda
