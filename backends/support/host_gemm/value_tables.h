#pragma once

#include "backends/support/host_gemm/engine.h"
#include "harness/gemm/type.h"

namespace gemmbench::host_gemm {

Encoding encoding_of(Format format);

/// The table of that kind for `type`, made on first use and kept. Without block scales it has one
/// row, for a scale of 1. Null for Table::none.
const void* value_table(Table kind, const Type& type);

}  // namespace gemmbench::host_gemm
