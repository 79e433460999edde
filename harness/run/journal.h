#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/support/file_descriptor.h"
#include "backends/support/stopwatch.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// The results of an unfinished run, on disk: a line of JSON for the run, then one for each case.
/// Each folder gets a copy, so that losing or filling one disk loses nothing. A copy is locked
/// while its run lives. No call throws because of a disk.
class Journal {
 public:
  /// `job` is equal for runs that may continue each other, and is part of a file name.
  Journal(std::vector<std::filesystem::path> folders, std::string job, RunInfo info);

  /// Takes over the fullest journal of this job that no live run holds, if there is one. `info`
  /// then has that run's id, date and seed, and the time that it had spent.
  bool resume();
  const RunInfo& info() const { return info_; }

  /// What the resumed run had recorded under `key`, or null.
  const Result* find(const std::string& key) const;

  void record(const std::string& key, const Result& result);

  /// A copy that holds every result so far.
  std::optional<std::filesystem::path> file() const;
  /// A folder for files that belong with the journal, and are removed with it. It may not exist
  /// yet.
  std::optional<std::filesystem::path> side_folder() const;
  /// Why no copy holds every result; empty if there is one, or nothing to hold.
  std::string failure() const;

  /// Removes this journal and the other abandoned ones of its job, once the results are safe.
  void discard();

 private:
  struct Copy {
    std::filesystem::path path;
    FileDescriptor file;
    std::string failure;
  };

  std::filesystem::path path_in(const std::filesystem::path& folder) const;
  bool load(const std::filesystem::path& path);
  void open_copies(std::string_view text);

  std::vector<std::filesystem::path> folders_;
  std::string prefix_;  ///< of the names of this job's journals
  RunInfo info_;
  std::unordered_map<std::string, Result> resumed_;
  std::vector<Copy> copies_;
  Stopwatch since_start_;
  double next_sync_s_ = 0;
};

}  // namespace gemmbench
