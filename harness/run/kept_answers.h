#pragma once

#include <functional>
#include <span>

#include "harness/run/verification.h"

namespace gemmbench {

/// A kernel that recognises its inputs and returns what it computed before is always right, but its
/// time is not that of a product. Only time shows it: launches on changed inputs are slow.
///
/// Call after `judge_timed`, with the time of that launch and those of the others. Only if
/// one of them was much faster does it call `timed_launch`, which returns the device's time.
Verdict judge_kept_answers(Verification& verification, double armed_s,
                           std::span<const double> others_s,
                           const std::function<double()>& timed_launch);

}  // namespace gemmbench
