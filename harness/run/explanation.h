#pragma once

#include <functional>

#include "harness/gemm/result.h"
#include "harness/run/verification.h"

namespace gemmbench {

/// Adds to a wrong result its diagnosis and what `options` ask for: a dump, and a survey of the
/// fills. `save` is called before each step that launches the kernel, which may not survive it.
void explain(const Verdict& verdict, Verification& verification, const CheckOptions& options,
             Result& result, const std::function<void()>& save);

}  // namespace gemmbench
