#include "harness/cli/shard.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/cli/progress_estimate.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "reports/merge.h"

namespace gemmbench {
namespace {

/// The shard of each distinct problem: rows that repeat a problem run once, so they stay together.
std::map<std::string, int64_t> assign(std::span<const Workload> selection, int64_t count) {
  // Whole microseconds, so that no machine's rounding breaks a tie another way.
  std::set<std::pair<int64_t, std::string>, std::greater<>> problems;
  for (const Workload& workload : selection) {
    const double cost_s = std::min(estimated_cost(workload.problem), 1e6);
    problems.emplace(std::llround(cost_s * 1e6), to_case(workload.problem));
  }
  std::set<std::pair<int64_t, int64_t>> loads;
  for (int64_t shard = 1; shard <= count; ++shard) {
    loads.emplace(0, shard);
  }
  std::map<std::string, int64_t> shards;
  for (const auto& [cost, problem] : problems) {
    const auto [load, shard] = loads.extract(loads.begin()).value();
    loads.emplace(load + cost, shard);
    shards[problem] = shard;
  }
  return shards;
}

}  // namespace

std::string identity_of(const Workload& workload) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n", workload.name, workload.model, workload.count,
                     workload.tokens.value_or(0), to_case(workload.problem));
}

ShardChoice parse_shard(const std::string& text) {
  ShardChoice choice;
  if (!RE2::FullMatch(text, R"((\d{1,5})/(\d{1,5}))", &choice.number, &choice.count) ||
      choice.number < 1 || choice.number > choice.count) {
    throw InputError(fmt::format("--shard must be I/N with I from 1 to N, not '{}'", text));
  }
  return choice;
}

Shard::Shard(std::span<const Workload> selection, ShardChoice choice) : choice_(choice) {
  if (choice.count == 1) {
    own_.assign(selection.begin(), selection.end());
    return;
  }
  const std::map<std::string, int64_t> shards = assign(selection, choice.count);
  std::string all;
  for (size_t position = 0; position < selection.size(); ++position) {
    const Workload& workload = selection[position];
    all += identity_of(workload);
    if (shards.at(to_case(workload.problem)) == choice.number) {
      own_.push_back(workload);
      positions_.try_emplace(identity_of(workload), position);
    }
  }
  fingerprint_ = hash_text(all);
}

void Shard::mark(RunInfo& info) const {
  info.shard = choice_.number;
  info.shard_count = choice_.count;
  if (choice_.count > 1) {
    info.labels[selection_label] = fingerprint_;
  }
}

void Shard::mark(Result& result) const {
  if (choice_.count > 1) {
    result.extra[position_figure] = positions_.at(identity_of(result.workload));
  }
}

}  // namespace gemmbench
