#pragma once

#include <string>
#include <vector>

#include "harness/gemm/packed_row.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// Rows as a CSV catalogue: the first ten columns of a workload, and any other that a row has.
std::string shapes_csv(const std::vector<PackedRow>& rows);

/// A line a case: every column of the workload and of the result, then "extra.NAME" for each extra
/// figure. It also loads as a catalogue.
std::string results_csv(const Run& run);

}  // namespace gemmbench
