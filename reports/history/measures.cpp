#include "reports/history/measures.h"

#include <fmt/format.h>

#include <cmath>

#include "harness/gemm/outcome.h"
#include "harness/gemm/result_columns.h"
#include "harness/gemm/text.h"
#include "reports/series.h"

namespace gemmbench {

// 0.0296 is log(1.03), 0.0953 is log(1.1), 0.693 is log(2), and so on.
const std::array<Measure, measure_count> measures = {{
    {"time_s", "kernel time", 0.0296, 0.916, 0, Measure::Unit::seconds},
    {"compile_s", "compile time", 0.0953, 1.099, 0.05, Measure::Unit::seconds},
    {"compile_peak_bytes", "compiler memory", 0.0953, 0.693, 16 << 20, Measure::Unit::bytes},
    {"load_s", "load time", 0.182, 2.303, 0.002, Measure::Unit::seconds},
    {"ir_lines", "IR lines", 0.01, 0.01, 0, Measure::Unit::count},
    {"binary_bytes", "binary size", 0.01, 0.01, 0, Measure::Unit::bytes},
    {"effective_bits", "precision", 1, 4, 0, Measure::Unit::bits},
}};

double Measure::to_scale(double value) const {
  return unit == Unit::bits ? -value : std::log(value);
}
double Measure::from_scale(double scaled) const {
  return unit == Unit::bits ? -scaled : std::exp(scaled);
}

std::string Measure::format(double value) const {
  switch (unit) {
    case Unit::seconds:
      return format_seconds(value);
    case Unit::bytes:
      return format_bytes(value);
    case Unit::count:
      return fmt::format("{:.0f}", value);
    default:
      return fmt::format("{:.1f} bits", value);
  }
}

std::string Measure::format_change(double before, double after) const {
  const std::string both = fmt::format("{} -> {}", format(before), format(after));
  return unit == Unit::bits ? both : fmt::format("{} ({:+.1f}%)", both, 100 * (after / before - 1));
}

Figures figures_of(const Result& result) {
  Figures figures{};
  for (size_t i = 0; i < measure_count; ++i) {
    const double figure =
        as_number(find_result_column(measures[i].column)->get(result)).value_or(0);
    figures[i] = figure > 0 && (i != kernel_time || is_timed(result)) ? figure : NAN;
  }
  return figures;
}

Controls controls_of(const Result& result) {
  // Processors do some tens of operations in the time that they read a byte.
  constexpr double balance = 16;
  const Problem& problem = result.workload.problem;
  const bool memory_bound =
      result.cache != "warm" && flops(problem) < balance * traffic_bytes(problem);
  const auto time_of = [&](bool memory) {
    const auto found = result.extra.find(memory ? "control_memory_s" : "control_compute_s");
    return found != result.extra.end() && found->second > 0 ? found->second : NAN;
  };
  return {time_of(memory_bound), time_of(!memory_bound)};
}

}  // namespace gemmbench
