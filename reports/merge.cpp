#include "reports/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "harness/gemm/outcome.h"
#include "reports/job.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

constexpr int64_t most_shards = 100'000;

/// The run's facts as they would be had it not been split.
RunInfo unsplit(RunInfo info) {
  info.shard = info.shard_count = 1;
  info.labels.erase(selection_label);
  return info;
}

std::string joined_values(const std::vector<const Run*>& runs, std::string RunInfo::* member) {
  std::set<std::string> values;
  for (const Run* run : runs) {
    values.insert(run->info.*member);
  }
  return fmt::format("{}", fmt::join(values, ", "));
}

/// `runs` are oldest first.
Run united(const std::vector<const Run*>& runs) {
  Run all{.info = unsplit(runs.front()->info)};
  // The history tells jobs by their commands, so this must not depend on which run was first.
  all.info.command =
      std::ranges::min(runs, {}, [](const Run* run) { return job_of(run->info); })->info.command;
  all.info.host = joined_values(runs, &RunInfo::host);
  all.info.cpu = joined_values(runs, &RunInfo::cpu);
  const std::string ids = joined_values(runs, &RunInfo::id);
  all.info.id = ids == all.info.id ? ids : hash_text(ids);
  // A run may list one case several times, so a later run's nth replaces an earlier one's nth.
  std::unordered_map<std::string, size_t> places;
  int64_t unfinished = 0;
  for (const Run* run : runs) {
    std::unordered_map<std::string, int> repeats;
    for (const Result& result : run->results) {
      const Workload& row = result.workload;
      const std::string key = fmt::format("{}\n{}\n{}\n{}\n", series_key(result), row.model,
                                          row.name, row.tokens.value_or(0));
      const auto [place, is_new] =
          places.try_emplace(key + std::to_string(repeats[key]++), all.results.size());
      (is_new ? all.results.emplace_back() : all.results[place->second]) = result;
    }
    unfinished += missing_cases(*run);
    all.info.wall_s = std::max(all.info.wall_s, run->info.wall_s);
    std::erase_if(all.info.labels, [&](const auto& label) {
      return label_of(run->info, label.first) != label.second;
    });
  }
  all.info.planned_cases = std::ssize(all.results) + unfinished;
  return all;
}

void restore_order(std::vector<Result>& results) {
  std::vector<std::string> backends;
  std::vector<std::tuple<ptrdiff_t, double, size_t>> order;
  for (Result& result : results) {
    if (std::ranges::count(backends, result.backend) == 0) {
      backends.push_back(result.backend);
    }
    const auto position = result.extra.extract(position_figure);
    order.emplace_back(std::ranges::find(backends, result.backend) - backends.begin(),
                       position ? position.mapped() : 0, order.size());
  }
  std::ranges::sort(order);
  std::vector<Result> sorted;
  sorted.reserve(results.size());
  for (const auto& entry : order) {
    sorted.push_back(std::move(results[std::get<2>(entry)]));
  }
  results = std::move(sorted);
}

/// `shards` are of one job, oldest first. A shard that was run again counts once.
Run merged_shards(const std::vector<const NamedRun*>& shards, std::vector<std::string>& gaps) {
  const NamedRun& first = *shards.front();
  const int64_t count = first.run.info.shard_count;
  std::map<int64_t, const Run*> newest;
  for (const NamedRun* shard : shards) {
    const RunInfo& info = shard->run.info;
    if (info.shard < 1 || info.shard > info.shard_count || info.shard_count > most_shards) {
      throw InputError(
          fmt::format("{}: there is no shard {}/{}", shard->file, info.shard, info.shard_count));
    }
    if (info.shard_count != count ||
        label_of(info, selection_label) != label_of(first.run.info, selection_label)) {
      throw InputError(fmt::format(
          "{} and {} are not shards of one run: their problems or numbers of shards differ",
          first.file, shard->file));
    }
    if (label_of(info, "commit") != label_of(first.run.info, "commit")) {
      throw InputError(fmt::format("{} and {} are not shards of one run: their commits differ",
                                   first.file, shard->file));
    }
    newest[info.shard] = &shard->run;
  }
  std::vector<int64_t> missing;
  std::vector<const Run*> present;
  for (int64_t shard = 1; shard <= count; ++shard) {
    if (newest.contains(shard)) {
      present.push_back(newest[shard]);
    } else {
      missing.push_back(shard);
    }
  }
  Run run = united(present);
  run.info.date = first.run.info.date;
  restore_order(run.results);
  if (!missing.empty()) {
    gaps.push_back(fmt::format("missing, of the job of {}: shard {}/{}", first.file,
                               fmt::join(missing, fmt::format("/{}, ", count)), count));
    // How many cases a missing shard had is not known, only that the run is short of them.
    run.info.planned_cases += std::ssize(missing);
  }
  return run;
}

}  // namespace

Merged merge_runs(std::vector<NamedRun> runs) {
  std::ranges::stable_sort(runs, {}, [](const NamedRun& named) { return named.run.info.date; });
  Merged merged;
  std::map<std::string, std::vector<const NamedRun*>> shards_by_job;
  std::vector<const Run*> whole;
  for (const NamedRun& named : runs) {
    const RunInfo& info = named.run.info;
    if (missing_cases(named.run) > 0) {
      merged.gaps.push_back(fmt::format("{} has only {} of its {} cases", named.file,
                                        named.run.results.size(), info.planned_cases));
    }
    if (info.shard_count > 1) {
      shards_by_job[job_of(unsplit(info))].push_back(&named);
    } else {
      whole.push_back(&named.run);
    }
  }
  std::vector<Run> jobs;
  jobs.reserve(shards_by_job.size());
  for (const auto& [job, shards] : shards_by_job) {
    whole.push_back(&jobs.emplace_back(merged_shards(shards, merged.gaps)));
  }
  std::ranges::stable_sort(whole, {}, [](const Run* run) { return run->info.date; });
  merged.run = united(whole);
  std::map<std::string, int64_t> sizes;  // A file may be given twice.
  for (const Run* run : whole) {
    sizes[run->info.id] = std::ssize(run->results);
  }
  merged.replaced = -std::ssize(merged.run.results);
  for (const auto& [id, size] : sizes) {
    merged.replaced += size;
  }
  return merged;
}

}  // namespace gemmbench
