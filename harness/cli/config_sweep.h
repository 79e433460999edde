#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/run/case.h"
#include "harness/run/supervisor.h"
#include "harness/sweep/tilings.h"

namespace gemmbench {

/// --config: runs the tilings of an iGEMMgen file as configurations of one kernel, and honours the
/// environment variables of iGEMMgen's driver.
class ConfigSweep {
 public:
  /// Reads the file, and puts the kernels that it gives for the workloads in `settings`.
  ConfigSweep(const std::string& file, std::span<const Workload> workloads, RunSettings& settings);

  /// For each workload, a case for each distinct tiling that applies to it, and one that is
  /// `unsupported` and says why the others do not.
  std::vector<Case> plan(Supervisor& supervisor, std::span<const Workload> workloads) const;

  /// Adds `efficiency_percent` to a timed result whose device has a known peak.
  void annotate(Result& result) const;

  /// Its `sweep_lines`.
  std::string describe(const Run& run) const;

 private:
  std::string kernel_of(const Tiling& tiling) const;
  std::optional<std::string> find_mismatch(const Tiling& tiling, const Problem& problem) const;
  std::string describe_mismatches(const Problem& problem) const;
  void note_idle_parts() const;
  void select(std::span<const Case> planned, std::vector<Case>& cases) const;

  std::string file_;
  TilingFile content_;
  std::string kernel_;
  std::optional<Tiling> prebuilt_;
  double clock_mhz_ = 0;
  bool logs_fastest_ = false;
};

}  // namespace gemmbench
