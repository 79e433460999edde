#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include "backends/support/temporary_folder.h"
#include "harness/kernels/compiler.h"
#include "harness/run/case.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// Compiles each distinct job of a run once, several at a time. The binaries last as long as this
/// does.
class CompilePhase {
 public:
  using Progress = std::function<void(int64_t done, int64_t total)>;

  explicit CompilePhase(const RunSettings& settings) : settings_(settings) {}

  /// Gives each case its binaries and their cost, and settles those whose compile failed.
  /// Throws Interrupted, or an InputError if the disk is full.
  void run(std::span<Case> cases, const Progress& progress);

 private:
  struct Task {
    const CompileJob* job;
    std::string name;  ///< of its folder and log
    Artefact artefact;
  };

  ProcessLimits limits(size_t running) const;
  void run_task(Task& task, const std::filesystem::path& root, size_t running);
  void run_tasks(std::vector<Task>& tasks, const Progress& progress);

  const RunSettings& settings_;
  std::optional<TemporaryFolder> scratch_;
  std::atomic<bool> disk_is_full_ = false;
};

}  // namespace gemmbench
