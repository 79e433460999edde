#include "reports/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/gemm/outcome.h"
#include "reports/grouping.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

Group fastest_first(Group kernels) {
  std::erase_if(kernels, [](const Result* result) { return !is_timed(*result); });
  std::ranges::stable_sort(kernels, {}, [](const Result* result) { return *result->time_s; });
  return kernels;
}

struct Total {
  double gemms = 0;
  double seconds = 0;
  bool complete = true;
};

/// Appends the steps of one model on one device.
void add_steps(const Group& model, std::vector<StepTime>& steps) {
  std::map<std::optional<int64_t>, Total> totals;
  for (const Group& kernels : group_by(model, row_key)) {
    const Workload& row = kernels.front()->workload;
    const Group timed = fastest_first(kernels);
    Total& total = totals[row.tokens];
    total.complete = total.complete && !timed.empty();
    total.gemms += row.count;
    total.seconds += timed.empty() ? 0 : *timed.front()->time_s * row.count;
  }
  Total fixed;
  if (totals.size() > 1) {
    fixed = totals[std::nullopt];
    totals.erase(std::nullopt);
  }
  const Result& first = *model.front();
  for (const auto& [tokens, total] : totals) {
    if (total.complete && fixed.complete) {
      steps.push_back({first.workload.model, first.backend, first.device, tokens,
                       total.gemms + fixed.gemms, total.seconds + fixed.seconds});
    }
  }
}

}  // namespace

bool fails_unexpectedly(const Result& result) {
  return is_failure(result.status) && result.expected.empty();
}

bool no_longer_fails(const Result& result) {
  return !is_failure(result.status) && !result.expected.empty();
}

std::string_view expectation_remark(const Result& result) {
  if (result.expected.empty()) {
    return "";
  }
  return is_failure(result.status) ? " (expected)" : " (no longer fails)";
}

std::string verdict(const Result& result) {
  const bool emulated_pass = result.status == Status::pass && result.mode == Mode::emulated;
  return std::string(emulated_pass ? "emulated-ok" : to_string(result.status));
}

std::string describe_device(const Result& result) {
  const std::string_view mode = to_string(result.mode);
  if (result.mode == Mode::hardware || result.device.find(mode) != std::string::npos) {
    return result.device;
  }
  return fmt::format("{} ({})", result.device.empty() ? result.target : result.device, mode);
}

std::string format_figure(double value) {
  const double decimals = value > 0 ? 2 - std::floor(std::log10(value)) : 0;
  return fmt::format("{:.{}f}", value, static_cast<int>(std::clamp(decimals, 0.0, 3.0)));
}

std::string describe_counts(const Run& run) {
  std::map<std::pair<Status, std::string>, int64_t> counts;
  for (const Result& result : run.results) {
    ++counts[{result.status, verdict(result).append(expectation_remark(result))}];
  }
  const int64_t cases = std::ssize(run.results);
  std::string text = fmt::format("{} case{}", cases, cases == 1 ? "" : "s");
  std::string_view separator = ": ";
  for (const auto& [key, count] : counts) {
    text += fmt::format("{}{} {}", separator, count, key.second);
    separator = ", ";
  }
  if (missing_cases(run) > 0) {
    text += fmt::format("; {} more never ran", missing_cases(run));
  }
  return text;
}

std::vector<StepTime> step_times(const Run& run) {
  std::vector<StepTime> steps;
  if (missing_cases(run) > 0 || run.info.shard_count > 1) {
    return steps;
  }
  const auto model_key = [](const Result& result) {
    return device_key(result) + '\n' + result.workload.model;
  };
  for (const Group& model : group_by(as_group(run.results), model_key)) {
    if (!model.front()->workload.model.empty()) {
      add_steps(model, steps);
    }
  }
  return steps;
}

std::vector<Winner> fastest_kernels(const Run& run) {
  const auto contest_key = [](const Result& result) {
    return device_key(result) + '\n' + row_key(result);
  };
  std::vector<Winner> winners;
  for (const Group& kernels : group_by(as_group(run.results), contest_key)) {
    const Group timed = fastest_first(kernels);
    if (kernels.size() > 1 && !timed.empty()) {
      winners.push_back({timed[0], timed.size() > 1 ? timed[1] : nullptr, kernels.size()});
    }
  }
  return winners;
}

}  // namespace gemmbench
