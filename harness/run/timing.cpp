#include "harness/run/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/support/stopwatch.h"

namespace gemmbench {
namespace {

constexpr int64_t least_samples = 2;
constexpr int64_t most_samples = 2000;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

/// Results are ours to report, with their verdicts.
class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

/// Each round is one batch for the backend, so that a GPU can queue its launches back to back.
/// Rounds double, but take no more than what is left of the budget.
void sample_in_rounds(benchmark::State& state, const Sampler& sampler, double budget_s,
                      Samples& samples) {
  const Stopwatch stopwatch;
  int64_t taken = 0;
  for (int64_t round = least_samples; state.KeepRunningBatch(round > 0 ? round : most_samples);) {
    if (round == 0) {
      continue;
    }
    const std::vector<double> times = sampler(round);
    samples.add(times);
    state.SetIterationTime(std::accumulate(times.begin(), times.end(), 0.0));
    taken += round;
    const double affordable = (budget_s / stopwatch.seconds() - 1) * static_cast<double>(taken);
    round = static_cast<int64_t>(
        std::clamp<double>(affordable, 0, std::min(taken, most_samples - taken)));
    if (is_tight(summarize(samples.seconds))) {
      round = 0;
    }
  }
}

}  // namespace

TimeSummary summarize(std::span<const double> seconds) {
  if (seconds.empty()) {
    return {};
  }
  std::vector<double> sorted(seconds.begin(), seconds.end());
  std::ranges::sort(sorted);
  const double median = quantile(sorted, 0.5);
  const double range = quantile(sorted, 0.75) - quantile(sorted, 0.25);
  return {median, median > 0 ? range / median : 0, std::ssize(sorted)};
}

bool is_tight(const TimeSummary& summary) {
  // For normal noise, the median's standard error is 1.253 sigma / sqrt(n), and the IQR 1.349
  // sigma.
  constexpr double error_per_spread = 1.253 / 1.349;
  constexpr double wanted_error = 0.003;
  constexpr int64_t enough_to_judge = 16;
  return summary.samples >= enough_to_judge &&
         error_per_spread * summary.spread <=
             wanted_error * std::sqrt(static_cast<double>(summary.samples));
}

void Samples::add(std::span<const double> times) {
  for (const double time : times) {
    if (time >= 0) {
      seconds.push_back(time);
    } else {
      ++discarded;
    }
  }
}

void warm_up(const Sampler& sampler, double limit_s) {
  constexpr double window_s = 0.01;
  constexpr double settled_within = 0.01;
  const Stopwatch total;
  int64_t count = least_samples;
  double before_s = 0;
  while (total.seconds() < limit_s) {
    const Stopwatch window;
    const double now_s = summarize(sampler(count)).median_s;
    if (window.seconds() < window_s / 2 && count < most_samples / 2) {
      count = std::min(most_samples, static_cast<int64_t>(static_cast<double>(count) * window_s /
                                                          (window.seconds() + 1e-6)));
    } else if (std::abs(now_s - std::exchange(before_s, now_s)) <= settled_within * now_s) {
      return;
    }
  }
}

Samples collect_samples(const Sampler& sampler, double budget_s) {
  Samples samples;
  std::exception_ptr failure;
  const auto body = [&](benchmark::State& state) {
    try {
      sample_in_rounds(state, sampler, budget_s, samples);
    } catch (...) {
      failure = std::current_exception();
      state.SkipWithError("the launch failed");
    }
  };
  benchmark::RegisterBenchmark("case", body)
      ->UseManualTime()
      ->Iterations(most_samples)
      ->Repetitions(1);
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "case");
  benchmark::ClearRegisteredBenchmarks();
  if (failure) {
    std::rethrow_exception(failure);
  }
  return samples;
}

}  // namespace gemmbench
