#include "reports/series.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "harness/gemm/hash.h"
#include "harness/gemm/outcome.h"

namespace gemmbench {
namespace {

/// The conditions that start a series of their own, each after a slash.
std::string conditions(const Result& result) {
  return fmt::format("{}{}", result.prepacked ? "/prepacked" : "",
                     result.cache == "warm" ? "/warm" : "");
}

/// A part of a processor counts as another device.
std::string thread_count(const Result& result) {
  const auto found = result.extra.find(threads_figure);
  return found == result.extra.end() ? "" : fmt::format("/threads={:.0f}", found->second);
}

}  // namespace

std::string series_kernel(const Result& result) {
  return result.default_kernel ? "default" : result.kernel;
}

std::string series_key(const Result& result) {
  return fmt::format("{}|{}{}|{}|{}|{}{}|{}", result.backend, result.device, thread_count(result),
                     result.target, to_string(result.mode), series_kernel(result),
                     conditions(result), to_case(result.workload.problem));
}

std::string series_key_on_any_device(const Result& result) {
  return fmt::format("{}|{}{}|{}", result.backend, series_kernel(result), conditions(result),
                     to_case(result.workload.problem));
}

std::string series_id(const Result& result) {
  return hash_text(series_key(result));
}

std::string series_name(const Result& result) {
  const Problem& problem = result.workload.problem;
  std::vector<std::string> parts = {
      result.backend,
      series_kernel(result),
      result.workload.name,
      to_string(problem.shape()),
      types_of(problem),
      layout_of(problem) + conditions(result) + thread_count(result),
      problem_details(problem),
      std::string(result.mode == Mode::hardware ? "" : to_string(result.mode))};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "/"));
}

std::vector<std::string> unique_series_names(const Run& run) {
  std::unordered_map<std::string, int> uses;
  std::vector<std::string> names;
  for (const Result& result : run.results) {
    const std::string name = series_name(result);
    const int use = ++uses[name];
    names.push_back(use == 1 ? name : fmt::format("{}#{}", name, use));
  }
  return names;
}

std::string problem_details(const Problem& problem) {
  if (problem.convolution) {
    return to_string(*problem.convolution);
  }
  const Fields fields = to_fields({.problem = problem});
  const std::vector<std::string>& columns = workload_columns();
  std::vector<std::string> details;
  for (auto column = std::ranges::find(columns, "alpha"); column != columns.end(); ++column) {
    const auto field = fields.find(*column);
    if (field != fields.end() && !column->ends_with("_constant")) {
      details.push_back(*column + "=" + field->second);
    }
  }
  return fmt::format("{}", fmt::join(details, " "));
}

std::string describe_workload(const Workload& workload) {
  const Problem& problem = workload.problem;
  std::vector<std::string> words = {workload.name, to_string(problem.shape()), types_of(problem),
                                    layout_of(problem), problem_details(problem)};
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " "));
}

Result without_false_speed(Result result) {
  if (!is_timed(result)) {
    result.time_s = result.time_spread = std::nullopt;
    result.gflops = result.gbytes_per_s = result.roofline_percent = std::nullopt;
    result.samples = std::nullopt;
  }
  return result;
}

}  // namespace gemmbench
