#pragma once

#include "backends/support/host_gemm/blocking.h"

namespace gemmbench::host_gemm {

/// About how many cycles the slowest thread takes with `plan`. It serves only to rank plans.
double estimate_cycles(const Problem& problem, Role packed, const Engine& engine,
                       const Blocking& plan);

}  // namespace gemmbench::host_gemm
