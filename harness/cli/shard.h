#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// All that tells one row of a selection from another.
std::string identity_of(const Workload& workload);

struct ShardChoice {
  int64_t number = 1;
  int64_t count = 1;
};

/// "I/N". Throws an InputError.
ShardChoice parse_shard(const std::string& text);

/// One machine's part of a selection. Every machine works out the same split, from the problems
/// alone: the costliest go first, each to the shard that has least so far.
class Shard {
 public:
  Shard(std::span<const Workload> selection, ShardChoice choice);

  std::span<const Workload> workloads() const { return own_; }

  /// These record what `merge_runs` needs to put the selection together again.
  void mark(RunInfo& info) const;
  void mark(Result& result) const;

 private:
  ShardChoice choice_;
  std::vector<Workload> own_;
  std::map<std::string, size_t> positions_;
  std::string fingerprint_;
};

}  // namespace gemmbench
