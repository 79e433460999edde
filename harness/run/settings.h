#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "harness/kernels/binary_source.h"
#include "harness/kernels/budget.h"
#include "harness/run/verification.h"

namespace gemmbench {

struct Bundle;
class Tuning;

/// How cases are run: the command line, less what selects problems and what writes results.
struct RunSettings {
  std::vector<std::string> backends;  ///< names, or paths of modules
  std::string device;                 ///< empty for the default
  std::vector<std::string> kernels;   ///< empty for the backend's best
  BackendOptions options{.timeout_s = 300};
  CheckOptions check;
  Stage until = Stage::time;
  bool cold_cache = true;
  double time_budget_s = 0.1;
  double shrink_s = 20;      ///< for finding smaller shapes of wrong cases, in the whole run
  int64_t memory_bytes = 0;  ///< of a worker; 0 for what the machine has available
  double compile_timeout_s = 600;
  int64_t compile_memory_bytes = 0;  ///< 0 for an even share of what is available
  bool verbose = false;              ///< pass on what workers print

  Budgets budgets;
  BinarySources binary_sources;
  bool reuse_binaries = false;
  std::string tuning_file;
  std::vector<std::string> bundle_files;
  /// What those files hold; either may be null.
  std::shared_ptr<const Tuning> tuning;
  std::shared_ptr<const Bundle> bundle;
};

}  // namespace gemmbench
