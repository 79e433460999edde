#include "reports/history/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "harness/gemm/outcome.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

std::string differences(const Result& before, const Result& after) {
  std::vector<std::string_view> changed;
  for (const auto& [name, member] : {std::pair{"kernel", &Result::kernel},
                                     {"binary", &Result::binary_hash},
                                     {"library", &Result::kernel_version},
                                     {"compiler", &Result::compiler_version},
                                     {"driver", &Result::driver_version},
                                     {"device", &Result::device}}) {
    if (before.*member != after.*member) {
      changed.emplace_back(name);
    }
  }
  return fmt::format("{}", fmt::join(changed, "; "));
}

Level status_level(const Result& before, const Result& after) {
  if (is_good(after.status)) {
    return is_good(before.status) || leaves_unchecked(before.status, after.status)
               ? Level::normal
               : Level::improved;
  }
  return is_good(before.status) && after.expected.empty() ? Level::alert : Level::normal;
}

void compare_cases(const Result& before, const Result& after, double tolerance,
                   std::vector<Finding>& findings) {
  const auto report = [&](Level level, std::string_view subject, const std::string& change) {
    findings.push_back({level, series_name(after), after.device, std::string(subject), change, "",
                        differences(before, after)});
  };
  if (after.mode > before.mode) {
    report(Level::alert, "presence",
           fmt::format("fell back from {} to {}", to_string(before.mode), to_string(after.mode)));
  }
  if (before.status != after.status) {
    report(status_level(before, after), "status",
           fmt::format("{} -> {}", to_string(before.status), to_string(after.status)));
  }
  const Figures old = figures_of(before);
  const Figures now = figures_of(after);
  for (size_t i = 0; i < measure_count && is_good(before.status) && is_good(after.status); ++i) {
    const Measure& measure = measures[i];
    const double noise = i == kernel_time
                             ? std::max(before.time_spread, after.time_spread).value_or(0)
                             : 2 * measure.floor;
    const double threshold =
        measure.is_exact() ? measure.floor : std::max(std::log1p(tolerance), noise);
    const double change = measure.to_scale(now[i]) - measure.to_scale(old[i]);
    if (std::abs(change) > threshold && std::abs(now[i] - old[i]) > measure.least_difference) {
      report(change > 0 ? Level::alert : Level::improved, measure.column,
             fmt::format("{} {}", measure.label, measure.format_change(old[i], now[i])));
    }
  }
}

}  // namespace

std::vector<Finding> compare_runs(const Run& before, const Run& after, double tolerance) {
  std::set<std::string> earlier;
  for (const Result& result : before.results) {
    earlier.insert({series_key(result), series_key_on_any_device(result)});
  }
  std::vector<Finding> findings;
  std::map<std::string, const Result*> later;
  for (const Result& result : after.results) {
    const bool is_first = later.try_emplace(series_key(result), &result).second;
    // A device that both runs have does not stand in for one that has gone.
    if (!earlier.contains(series_key(result))) {
      later.try_emplace(series_key_on_any_device(result), &result);
    }
    if (is_first && !earlier.contains(series_key_on_any_device(result)) &&
        fails_unexpectedly(result)) {
      findings.push_back({Level::normal, series_name(result), result.device, "status",
                          fmt::format("new, and {}", to_string(result.status))});
    }
  }
  std::set<std::string> seen;
  for (const Result& result : before.results) {
    if (!seen.insert(series_key(result)).second) {
      continue;
    }
    const auto found = later.find(
        later.contains(series_key(result)) ? series_key(result) : series_key_on_any_device(result));
    if (found == later.end()) {
      findings.push_back(
          {Level::alert, series_name(result), result.device, "presence", "vanished"});
    } else {
      compare_cases(result, *found->second, tolerance, findings);
    }
  }
  return findings;
}

PairedRatio paired_ratio(std::vector<double> ratios) {
  std::ranges::sort(ratios);
  const size_t count = ratios.size();
  // The sign test: each ratio is below the true median as often as a coin shows heads.
  size_t dropped = 0;
  double term = std::ldexp(1.0, -static_cast<int>(count));
  for (double tail = term;; ++dropped) {
    term *= static_cast<double>(count - dropped) / static_cast<double>(dropped + 1);
    tail += term;
    if (tail > 0.025) {
      break;
    }
  }
  return {std::sqrt(ratios[(count - 1) / 2] * ratios[count / 2]), ratios[dropped],
          ratios[count - 1 - dropped]};
}

}  // namespace gemmbench
