#pragma once

#include <filesystem>
#include <string>

#include "harness/gemm/result.h"

namespace gemmbench {

/// The results file: `context` and `benchmarks` as Google Benchmark writes them, for the timed
/// cases, and `cases`, which holds every field of every case.
std::string results_json(const Run& run);

/// The inverse of `results_json`. Throws an InputError that names the file and the cause.
Run read_results(const std::filesystem::path& file);

/// The same for text, which errors call `name`.
Run parse_results(std::string_view text, const std::string& name);

}  // namespace gemmbench
