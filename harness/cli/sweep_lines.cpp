#include "harness/cli/sweep_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "harness/gemm/outcome.h"
#include "reports/printable.h"

namespace gemmbench {
namespace {

std::string figures_of(const Result& result) {
  const auto efficiency = result.extra.find("efficiency_percent");
  return fmt::format(
      "{}, cost:{:.3f}ms, tflops:{:.3f}{}", result.kernel, result.time_s.value_or(0) * 1e3,
      result.gflops.value_or(0) / 1e3,
      efficiency == result.extra.end() ? "" : fmt::format("({:.2f}%)", efficiency->second));
}

std::string describe_row(std::span<const Result> results, bool logs_fastest) {
  const Problem& problem = results[0].workload.problem;
  std::string out;
  const Result* fastest = nullptr;
  for (const Result& result : results) {
    if (is_timed(result)) {
      out +=
          fmt::format("[{}:{:2}] {}, valid:y\n", to_string(problem.convolution.value().direction),
                      &result - results.data(), figures_of(result));
      fastest = fastest == nullptr || result.time_s < fastest->time_s ? &result : fastest;
    }
  }
  if (logs_fastest) {
    out += fastest == nullptr
               ? "  fastest: no kernel was timed\n"
               : fmt::format("  fastest: [{}]{}\n", fastest - results.data(), figures_of(*fastest));
  }
  return out.empty() ? ""
                     : fmt::format("\n{} {} {}\n{}", sizes_of(problem), types_of(problem),
                                   layout_of(problem), out);
}

}  // namespace

std::string sweep_lines(const Run& run, bool logs_fastest) {
  std::string out;
  for (auto row = run.results.begin(); row != run.results.end();) {
    const auto end = std::find_if(row, run.results.end(),
                                  [&](const Result& each) { return !is_same_row(each, *row); });
    out += describe_row({row, end}, logs_fastest);
    row = end;
  }
  return printable(out);
}

}  // namespace gemmbench
