#pragma once

#include "backends/support/host_gemm/engine.h"

namespace gemmbench::host_gemm {

/// The AMX engines with each tile instruction done in plain C++, so that their packing, blocking
/// and edges are tested on any processor. Its sums are rounded in another order than AMX's.
extern const InstructionSet amx_model_set;

}  // namespace gemmbench::host_gemm
