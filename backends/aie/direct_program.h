#pragma once

#include <memory>

#include "backends/aie/executor.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// One launch on the operands as they are. The executor's buffers have each operand's data_bytes.
/// Its time is the launch alone: filling those buffers is like a copy to a GPU.
std::unique_ptr<Program> make_direct_program(std::unique_ptr<Executor> executor);

}  // namespace gemmbench::aie
