#pragma once

#include <string>

#include "harness/gemm/result.h"

namespace gemmbench {

/// JUnit XML: a suite for each backend and device, and a test for each case. What is unsupported,
/// only compiled, expected to fail, or right only on an emulator is skipped. Cases that never ran
/// are one error.
std::string results_junit(const Run& run);

}  // namespace gemmbench
