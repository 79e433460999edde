#include <fmt/format.h>

#include <algorithm>

#include "harness/cli/binary_options.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_options.h"
#include "harness/cli/selection_options.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/text.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/supervisor.h"
#include "harness/run/timing.h"
#include "reports/history/comparison.h"
#include "reports/markdown.h"
#include "reports/results_file.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

int compare_files(const std::vector<std::string>& files, double tolerance) {
  const Run before = read_results(files[0]);
  const Run after = read_results(files[1]);
  if (before.results.empty()) {
    throw InputError(fmt::format("{} has no cases, so there is nothing to compare", files[0]));
  }
  const std::vector<Finding> findings = compare_runs(before, after, tolerance);
  fmt::print("{}", findings_markdown(findings, fmt::format("From {} ({} cases) to {} ({} cases).",
                                                           files[0], before.results.size(),
                                                           files[1], after.results.size())));
  return has_alerts(findings) ? exit_failure : exit_success;
}

/// One of the two kernels or libraries, in a worker of its own.
struct Side {
  Side(std::string label, RunSettings given, std::span<const Workload> workloads)
      : name(std::move(label)),
        settings(std::move(given)),
        supervisor(settings),
        compiler(settings),
        cases(supervisor.plan(workloads)) {
    compiler.run(cases, [](int64_t, int64_t) {});
  }

  std::string name;
  RunSettings settings;
  Supervisor supervisor;
  CompilePhase compiler;
  std::vector<Case> cases;
};

struct Row {
  std::string cells;
  bool regressed = false;
  bool compared = false;
};

Row compare_in_rounds(std::span<const std::unique_ptr<Side>> sides, size_t index, int rounds,
                      double tolerance) {
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    // They take turns to go first, so that a drift of the machine favours neither.
    for (const int side : {round % 2, 1 - round % 2}) {
      const Result result = sides[side]->supervisor.execute(sides[side]->cases.at(index));
      if (!is_timed(result)) {
        const std::string why =
            is_good(result.status)
                ? "not timed on this device"
                : fmt::format("{}: {}", to_string(result.status), result.message);
        return {fmt::format("| | | {} |", markdown_text(sides[side]->name + ": " + why)),
                result.status != Status::unsupported};
      }
      times[side].push_back(*result.time_s);
    }
    ratios.push_back(times[1].back() / times[0].back());
  }
  const PairedRatio ratio = paired_ratio(ratios);
  const char* verdict =
      ratio.low > 1 ? "slower" : (ratio.high < 1 ? "faster" : "no clear difference");
  return {fmt::format("{} | {} | {:.3f} ({:.3f} to {:.3f}) | {} |",
                      format_seconds(summarize(times[0]).median_s),
                      format_seconds(summarize(times[1]).median_s), ratio.median, ratio.low,
                      ratio.high, verdict),
          ratio.low > 1 && ratio.median > 1 + tolerance, true};
}

int compare_sides(std::span<const std::unique_ptr<Side>> sides, std::span<const Workload> workloads,
                  int rounds, double tolerance) {
  fmt::print(
      "| Case | {} | {} | Second / first (95% interval) | The second is |\n|---|---|---|---|---|\n",
      markdown_text(sides[0]->name), markdown_text(sides[1]->name));
  bool regressed = false;
  bool compared = false;
  for (size_t index = 0; index < workloads.size(); ++index) {
    const Row row = compare_in_rounds(sides, index, rounds, tolerance);
    fmt::print("| {} | {}\n", markdown_text(describe_workload(workloads[index])), row.cells);
    std::fflush(stdout);
    regressed = regressed || row.regressed;
    compared = compared || row.compared;
  }
  return regressed || !compared ? exit_failure : exit_success;
}

}  // namespace

int compare_command(CommandLine& line) {
  std::vector<std::string> files;
  std::vector<std::string> libraries;
  int rounds = 10;
  int tolerance_percent = 10;
  Selection selection;
  RunSettings settings;
  line.option("files", "BEFORE.json AFTER.json", "Two results files", files);
  line.integer("--tolerance", "Percent by which a time may grow before the exit status is 1 (10)",
               tolerance_percent, 0, 1000);
  line.group("Or two kernels or libraries, in paired rounds");
  line.option("--library", "FILE", "One side: a CBLAS library. It comes before a --kernel",
              libraries);
  line.integer("--rounds", "Pairs of measurements for each problem (10)", rounds, least_pairs,
               1000);
  add_selection_options(line, selection);
  add_execution_options(line, settings);
  line.parse();
  const double tolerance = tolerance_percent / 100.0;
  std::vector<std::string> contenders = libraries;
  contenders.insert(contenders.end(), settings.kernels.begin(), settings.kernels.end());
  settings.kernels.clear();
  if (files.size() == 2 && contenders.empty()) {
    if (!selection.filter.empty()) {
      throw InputError("two files are compared whole; --filter selects problems to run");
    }
    return compare_files(files, tolerance);
  }

  if (!files.empty() || contenders.size() != 2 || settings.backends.size() > 1 ||
      std::ranges::count(contenders, "all") > 0) {
    throw InputError(
        "compare takes two results files, or two of --kernel NAME and --library FILE on one "
        "backend");
  }
  settings.backends.resize(1, default_backend);
  const std::vector<Workload> workloads = bind_workloads(selected_rows(selection));
  read_kernel_files(settings);
  catch_interrupts();
  std::vector<std::unique_ptr<Side>> sides;
  for (const std::string& name : contenders) {
    RunSettings own = settings;
    (sides.size() < libraries.size() ? own.options.library : own.kernels.emplace_back()) = name;
    sides.push_back(std::make_unique<Side>(name, std::move(own), workloads));
  }
  return compare_sides(sides, workloads, rounds, tolerance);
}

}  // namespace gemmbench
