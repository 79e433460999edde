#include "harness/cli/run_job.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "backends/support/temporary_folder.h"
#include "harness/cli/binary_options.h"
#include "harness/cli/commands.h"
#include "harness/cli/config_sweep.h"
#include "harness/cli/note.h"
#include "harness/cli/progress_estimate.h"
#include "harness/cli/rerun.h"
#include "harness/cli/run_info.h"
#include "harness/cli/run_journal.h"
#include "harness/expect/known_failures.h"
#include "harness/gemm/errors.h"
#include "harness/run/bundling.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/shrinker.h"
#include "harness/run/supervisor.h"
#include "reports/summary.h"
#include "reports/terminal.h"

namespace gemmbench {
namespace {

using Publish = std::function<void(size_t index, Result)>;
using Shrink = std::function<void(const Case&, Result&)>;

void execute_all(Supervisor& supervisor, std::span<const Case> cases, TerminalReport& terminal,
                 const Run& run, const Shrink& shrink, const Publish& publish) {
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
    if (is_new && result.status == Status::wrong) {
      shrink(planned, result);
    }
    estimate.finish(planned);
    publish(run.results.size(), std::move(result));
  }
}

void write_outputs(const Destinations& to, const Run& run, const RunJournal& journal) {
  std::vector<std::string> failures = deliver(to, run);
  // A reader that has closed its pipe has lost nothing, but a file has.
  if (std::ferror(stdout) != 0 && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0) {
    failures.emplace_back("cannot write the table to standard output: is its disk full?");
  }
  if (!failures.empty()) {
    if (const std::string advice = journal.advice(); !advice.empty()) {
      failures.push_back(advice);
    }
    throw InputError(fmt::format("{}", fmt::join(failures, "\n")));
  }
}

void close_run(const Run& run, RunJournal& journal, const KnownFailures& known) {
  if (std::ssize(run.results) < run.info.planned_cases) {
    const std::string advice = journal.advice();
    print_note("interrupted" + (advice.empty() ? "" : ": " + advice));
    return;
  }
  journal.finish();
  const std::vector<std::string> unused = known.unused_in(run.results);
  if (!unused.empty()) {
    const size_t shown = std::min<size_t>(unused.size(), 5);
    print_note(fmt::format(
        "--expect: no case of this run matches {}{}",
        fmt::join(std::span(unused).first(shown), ", "),
        shown < unused.size() ? fmt::format(" or {} more", unused.size() - shown) : ""));
  }
}

}  // namespace

Run run_job(const CommandLine& line, RunOptions options, std::span<const Workload> selection) {
  const Stopwatch stopwatch;
  const Shard shard(selection, options.shard);
  const std::span<const Workload> workloads = shard.workloads();

  if (options.settings.backends.empty()) {
    options.settings.backends = {default_backend};
  }
  const KnownFailures known(options.expect_files);
  std::optional<ConfigSweep> sweep;
  if (!options.config_file.empty()) {
    sweep.emplace(options.config_file, workloads, options.settings);
  }
  read_kernel_files(options.settings);
  check_destinations(options.to);
  catch_interrupts();
  TemporaryFolder::remove_abandoned();
  Run run{.info = describe_run(line, options)};
  shard.mark(run.info);
  RunJournal journal(options, workloads, run.info);
  Supervisor supervisor(options.settings);
  std::vector<Case> cases = sweep ? sweep->plan(supervisor, workloads) : supervisor.plan(workloads);
  if (options.settings.bundle) {
    require_target(*options.settings.bundle, cases);
  }
  std::vector<Result> planned_results;
  for (Case& planned : cases) {
    planned.result.rerun = rerun_command(line.program(), options.settings, planned);
    mark_series(options.settings, planned_results.emplace_back(planned.result));
  }
  run.info.planned_cases = std::ssize(cases);
  journal.restore(cases);

  TerminalReport terminal(stdout, isatty(STDOUT_FILENO) != 0);
  terminal.begin(planned_results);
  const Publish publish = [&](size_t index, Result result) {
    journal.record(index, result);
    mark_series(options.settings, result);
    known.annotate(result);
    shard.mark(result);
    if (sweep) {
      sweep->annotate(result);
    }
    terminal.row(run.results.emplace_back(std::move(result)));
  };
  Shrinker shrinker(options.settings, [&](const Case& smaller) {
    return rerun_command(line.program(), options.settings, smaller);
  });
  const Shrink shrink_unless_known = [&](const Case& planned, Result& result) {
    Result annotated = result;
    mark_series(options.settings, annotated);
    known.annotate(annotated);
    if (annotated.expected.empty()) {
      shrinker.shrink(planned, result);
    }
  };
  try {
    CompilePhase compiler(options.settings, &journal.compiles());
    compiler.run(cases, [&](int64_t done, int64_t total) {
      terminal.progress("compile", done, total, std::nullopt);
    });
    journal.record_settled(cases);
    execute_all(supervisor, cases, terminal, run, shrink_unless_known, publish);
  } catch (const Interrupted&) {
    for (size_t index = run.results.size(); index < cases.size(); ++index) {
      if (cases[index].settled) {
        publish(index, cases[index].result);
      }
    }
  }
  run.info.wall_s += stopwatch.seconds();
  if (sweep) {
    std::fputs(sweep->describe(run).c_str(), stdout);
  }
  terminal.end(run);
  write_outputs(options.to, run, journal);
  save_winners(options.settings, run);
  note_idle_options(options.settings, run);
  close_run(run, journal, known);
  return run;
}

int exit_status(const Run& run) {
  if (interrupting_signal() != 0) {
    return 128 + interrupting_signal();
  }
  const auto ran = [](const Result& result) { return result.status != Status::unsupported; };
  // A shard may have been dealt nothing that this backend runs.
  return (run.info.shard_count > 1 || std::ranges::any_of(run.results, ran)) &&
                 std::ranges::none_of(run.results, fails_unexpectedly)
             ? exit_success
             : exit_failure;
}

}  // namespace gemmbench
