#pragma once

#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// The label that the shards of one selection have in common, and the figure in `extra` that gives
/// a result's place in that selection. Merging removes both.
constexpr const char* selection_label = "shard_selection";
constexpr const char* position_figure = "shard_position";

struct NamedRun {
  std::string file;
  Run run;
};

struct Merged {
  Run run;
  /// What it lacks, such as "shard 2/4 is missing". Empty if it is whole.
  std::vector<std::string> gaps;
  /// Results that gave way to another of the same case, in a newer run.
  int64_t replaced = 0;
};

/// One run from shards, in their selection's order, and from whole runs, such as those of other
/// machines. Where two have the same case, the newer one's result stands. Throws an InputError for
/// shards of one job that split different selections, or are of different commits.
Merged merge_runs(std::vector<NamedRun> runs);

}  // namespace gemmbench
