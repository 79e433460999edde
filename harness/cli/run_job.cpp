#include "harness/cli/run_job.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "harness/cli/commands.h"
#include "harness/cli/progress_estimate.h"
#include "harness/cli/rerun.h"
#include "harness/cli/run_info.h"
#include "harness/gemm/errors.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/supervisor.h"
#include "reports/output.h"
#include "reports/terminal.h"

namespace gemmbench {
namespace {

void execute_all(Supervisor& supervisor, std::span<const Case> cases, TerminalReport& terminal,
                 Run& run) {
  ProgressEstimate estimate(cases);
  // Models repeat a problem under several names. Its rerun command says all that makes it distinct.
  std::map<std::string, size_t> first_with_command;
  for (const Case& planned : cases) {
    const Workload& workload = planned.result.workload;
    const auto show_stage = [&](Stage stage) {
      terminal.progress(fmt::format("{} {} {}", to_string(stage), workload.name,
                                    to_string(workload.problem.shape())),
                        std::ssize(run.results), std::ssize(cases), estimate.seconds_left());
    };
    const auto [first, is_new] =
        first_with_command.try_emplace(planned.result.rerun, run.results.size());
    Result result = is_new || planned.settled ? supervisor.execute(planned, show_stage)
                                              : run.results[first->second];
    result.workload = workload;
    estimate.finish(planned);
    terminal.row(run.results.emplace_back(std::move(result)));
  }
}

/// Tries every output even if one fails, so that as little as possible is lost.
void write_outputs(const std::vector<std::string>& outputs, const Run& run) {
  std::vector<std::string> failures;
  for (const std::string& output : outputs) {
    try {
      write_output(output, run);
    } catch (const std::exception& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) {
    throw InputError(fmt::format("{}", fmt::join(failures, "\n")));
  }
}

}  // namespace

Run run_job(const CommandLine& line, RunOptions options, std::span<const Workload> workloads) {
  const Stopwatch stopwatch;
  std::ranges::for_each(options.outputs, check_output);
  if (options.settings.backends.empty()) {
    options.settings.backends = {"cpu"};
  }
  catch_interrupts();
  Run run{.info = describe_run(line, options)};
  Supervisor supervisor(options.settings);
  std::vector<Case> cases = supervisor.plan(workloads);
  std::vector<Result> planned_results;
  for (Case& planned : cases) {
    planned.result.rerun = rerun_command(line.program(), options.settings, planned);
    planned_results.push_back(planned.result);
  }
  run.info.planned_cases = std::ssize(cases);

  TerminalReport terminal(stdout, isatty(STDOUT_FILENO) != 0);
  terminal.begin(planned_results);
  try {
    CompilePhase compiler(options.settings);
    compiler.run(cases, [&](int64_t done, int64_t total) {
      terminal.progress("compile", done, total, std::nullopt);
    });
    execute_all(supervisor, cases, terminal, run);
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch)
    // What has finished is still written.
  }
  run.info.wall_s = stopwatch.seconds();
  terminal.end(run);
  write_outputs(options.outputs, run);
  return run;
}

int exit_status(const Run& run) {
  if (interrupting_signal() != 0) {
    return 128 + interrupting_signal();
  }
  const auto failed = [](const Result& result) {
    return is_failure(result.status) && result.expected.empty();
  };
  const auto ran = [](const Result& result) { return result.status != Status::unsupported; };
  return std::ranges::any_of(run.results, ran) && std::ranges::none_of(run.results, failed)
             ? exit_success
             : exit_failure;
}

}  // namespace gemmbench
