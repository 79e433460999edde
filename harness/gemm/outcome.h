#pragma once

#include <algorithm>

#include "harness/gemm/result.h"

// What results amount to, for all that judges or shows them.

namespace gemmbench {

/// Whether the case got as far as it was asked to.
inline bool is_good(Status status) {
  return status == Status::pass || status == Status::compiled;
}

/// Whether the result has a speed that may be shown: it passed and was timed, on hardware.
inline bool is_timed(const Result& result) {
  return result.mode == Mode::hardware && result.status == Status::pass && result.time_s;
}

/// The cases that were planned and have no result, as after an interrupt.
inline int64_t missing_cases(const Run& run) {
  return std::max(run.info.planned_cases, std::ssize(run.results)) - std::ssize(run.results);
}

}  // namespace gemmbench
