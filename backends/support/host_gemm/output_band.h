#pragma once

// The part of C that a band of streamed lines and a block of packed ones yield.

#include "backends/support/host_gemm/job.h"

namespace gemmbench::host_gemm {

uint8_t* corner_of_c(const Job& job, const Window& band, const Window& block);

/// No runs if C is contiguous in neither direction.
Runs runs_of_c(const Job& job, const Window& band, const Window& block);

/// Applies scales, alpha and beta, and rounds to the type of C.
void write_band(const Job& job, const Window& band, const Window& block, const Sums& sums);

}  // namespace gemmbench::host_gemm
