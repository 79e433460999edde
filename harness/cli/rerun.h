#pragma once

#include <string>

#include "harness/run/case.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// A shell command that runs one case alone, on the same data and under the same limits.
std::string rerun_command(const std::string& program, const RunSettings& settings,
                          const Case& planned);

}  // namespace gemmbench
