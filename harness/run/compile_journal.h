#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "harness/kernels/compiler.h"
#include "harness/run/journal.h"

namespace gemmbench {

/// Keeps each compile of a run as it finishes, since hours may pass before the first case does.
/// Verdicts and costs go in the journal, and binaries beside it. Threads may share it.
class CompileJournal {
 public:
  explicit CompileJournal(Journal& journal) : journal_(journal) {}

  /// Changes with the job, its compiler and the content of its sources, as they were when it was
  /// first asked for.
  std::string key_of(const CompileJob& job);

  /// What came of this job before the run was stopped, with any binary copied into `folder`.
  std::optional<Artefact> find(const CompileJob& job, const std::filesystem::path& folder);
  void add(const CompileJob& job, const Artefact& artefact);

 private:
  Journal& journal_;
  std::map<std::string, std::string> keys_;  ///< by the job's hash
  std::recursive_mutex mutex_;
};

}  // namespace gemmbench
