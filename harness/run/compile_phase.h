#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>

#include "backends/support/temporary_folder.h"
#include "harness/kernels/compiler.h"
#include "harness/run/case.h"
#include "harness/run/settings.h"

namespace gemmbench {

class CompileJournal;

/// Gets the binary of each distinct job of a run once: from a bundle, from the cache, or by
/// compiling several at a time. The binaries last as long as this does.
class CompilePhase {
 public:
  using Progress = std::function<void(int64_t done, int64_t total)>;

  /// `journal`, if there is one, is told of each compile and spares those that it has.
  explicit CompilePhase(const RunSettings& settings, CompileJournal* journal = nullptr)
      : settings_(settings), journal_(journal) {}

  /// Gives each case its binaries and their cost, and settles those whose compile failed.
  /// Throws Interrupted, or an InputError if the disk is full.
  void run(std::span<Case> cases, const Progress& progress);

  /// What came of one of a case's jobs, after `run`.
  const Artefact& artefact_of(const Case& planned, size_t job) const {
    return tasks_[task_of_.at(key_of(planned, job))].artefact;
  }

 private:
  struct Task {
    const Case* user;  ///< the first case that needs it
    size_t job;
    std::string name;  ///< of its folder and log
    std::string compiler_version;
    Artefact artefact;
  };
  /// A job, and whether it comes from a bundle.
  using TaskKey = std::pair<CompileJob, bool>;

  TaskKey key_of(const Case& planned, size_t job) const;
  ProcessLimits limits(size_t running) const;
  void add_tasks(std::span<const Case> cases);
  Artefact obtain(const Task& task, const std::filesystem::path& folder, size_t running) const;
  void run_task(Task& task, const std::filesystem::path& root, size_t running);
  void run_tasks(const Progress& progress);

  const RunSettings& settings_;
  CompileJournal* journal_;
  std::optional<TemporaryFolder> scratch_;
  std::vector<Task> tasks_;
  std::map<TaskKey, size_t> task_of_;
  std::atomic<bool> disk_is_full_ = false;
};

}  // namespace gemmbench
