#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/cli/run_options.h"
#include "harness/run/case.h"
#include "harness/run/compile_journal.h"

namespace gemmbench {

/// A run's journal: where it lives, which earlier run and which of its results --resume may take,
/// and what the user is told.
class RunJournal {
 public:
  /// With --resume, gives `info` and `options` the identity and seed of the run that it continues.
  RunJournal(RunOptions& options, std::span<const Workload> workloads, RunInfo& info);

  /// Settles the cases that had finished, unless their kernel or device has changed since.
  void restore(std::span<Case> cases);

  CompileJournal& compiles() { return compiles_; }

  /// Records the final result of the case at `index`, unless that has been done.
  void record(size_t index, const Result& result);
  /// Records the cases that compiling has settled.
  void record_settled(std::span<const Case> cases);

  /// Removes the journal of a run that is complete and whose outputs are written.
  void finish() { journal_.discard(); }
  /// For any other run: how to get at its results. Empty if none are kept.
  std::string advice() const;

 private:
  Journal journal_;
  CompileJournal compiles_{journal_};
  bool resumed_ = false;
  bool warned_ = false;
  /// For each case; empty once there is no need to record it.
  std::vector<std::string> keys_;
};

}  // namespace gemmbench
