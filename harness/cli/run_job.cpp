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
#include "harness/gemm/outcome.h"
#include "harness/run/bundling.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/shrinker.h"
#include "harness/run/supervisor.h"
#include "reports/summary.h"
#include "reports/terminal.h"

namespace gemmbench {
namespace {

std::string interrupt_note(const RunJournal& journal) {
  const std::string advice = journal.advice();
  return "interrupted" + (advice.empty() ? "" : ": " + advice);
}

void write_outputs(const Destinations& to, const Run& run, const RunJournal& journal) {
  std::vector<std::string> failures = deliver(to, run, interrupt_note(journal));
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
  if (missing_cases(run) > 0 || interrupting_signal() != 0) {
    print_note(interrupt_note(journal));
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

std::optional<ConfigSweep> read_sweep(RunOptions& options, std::span<const Workload> workloads) {
  if (options.config_file.empty()) {
    return std::nullopt;
  }
  return ConfigSweep(options.config_file, workloads, options.settings);
}

/// One run. Its members are made in this order, so that bad input is refused before a device opens.
class Job {
 public:
  Job(const CommandLine& line, RunOptions options, std::span<const Workload> selection)
      : line_(line),
        options_(std::move(options)),
        shard_(selection, options_.shard),
        known_(options_.expect_files),
        sweep_(read_sweep(options_, shard_.workloads())),
        run_{.info = start()},
        journal_(options_, shard_.workloads(), run_.info),
        supervisor_(options_.settings),
        shrinker_(options_.settings, [this](const Case& smaller) { return rerun_of(smaller); }) {}

  Run run() && {
    std::vector<Case> cases = plan();
    try {
      CompilePhase compiler(options_.settings, &journal_.compiles());
      compiler.run(cases, [&](int64_t done, int64_t total) {
        terminal_.progress("compile", done, total, std::nullopt);
      });
      journal_.record_settled(cases);
      execute(cases);
    } catch (const Interrupted&) {
      for (size_t index = run_.results.size(); index < cases.size(); ++index) {
        if (cases[index].settled) {
          publish(index, cases[index].result);
        }
      }
    }
    finish();
    return std::move(run_);
  }

 private:
  RunInfo start() {
    const std::vector<std::string>& outputs = options_.to.outputs;
    refuse_to_replace(options_.expect_files, "--expect", outputs);
    refuse_to_replace({options_.settings.tuning_file}, "--tuning", outputs);
    read_kernel_files(options_.settings);
    check_destinations(options_.to);
    catch_interrupts();
    TemporaryFolder::remove_abandoned();
    RunInfo info = describe_run(line_, options_);
    shard_.mark(info);
    return info;
  }

  std::string rerun_of(const Case& planned) const {
    return rerun_command(line_.program(), options_.settings, planned);
  }

  std::vector<Case> plan() {
    std::vector<Case> cases = sweep_ ? sweep_->plan(supervisor_, shard_.workloads())
                                     : supervisor_.plan(shard_.workloads());
    if (options_.settings.bundle) {
      require_target(*options_.settings.bundle, cases);
    }
    std::vector<Result> planned_results;
    for (Case& planned : cases) {
      throw_if_interrupted();
      planned.result.rerun = rerun_of(planned);
      mark_series(run_.info, options_.settings.options, planned.result);
      planned_results.push_back(planned.result);
    }
    run_.info.planned_cases = std::ssize(cases);
    journal_.restore(cases);
    terminal_.begin(planned_results);
    return cases;
  }

  void execute(std::span<const Case> cases) {
    ProgressEstimate estimate(cases);
    // Models repeat a problem under several names. Its rerun command says all that makes it
    // distinct.
    std::map<std::string, size_t> first_with_command;
    for (size_t index = 0; index < cases.size(); ++index) {
      const Case& planned = cases[index];
      const Workload& workload = planned.result.workload;
      const auto show_stage = [&](Stage stage) {
        terminal_.progress(fmt::format("{} {} {}", to_string(stage), workload.name,
                                       to_string(workload.problem.shape())),
                           std::ssize(run_.results), std::ssize(cases), estimate.seconds_left());
      };
      const auto [first, is_new] = first_with_command.try_emplace(planned.result.rerun, index);
      Result result = is_new || planned.settled ? supervisor_.execute(planned, show_stage)
                                                : run_.results[first->second];
      result.workload = workload;
      if (is_new && result.status == Status::wrong && !is_known(result)) {
        shrinker_.shrink(planned, result);
      }
      estimate.finish(planned);
      publish(index, std::move(result));
    }
  }

  bool is_known(Result result) const {
    known_.annotate(result);
    return !result.expected.empty();
  }

  void publish(size_t index, Result result) {
    journal_.record(index, result);
    known_.annotate(result);
    shard_.mark(result);
    if (sweep_) {
      sweep_->annotate(result);
    }
    terminal_.row(run_.results.emplace_back(std::move(result)));
  }

  void finish() {
    run_.info.wall_s += stopwatch_.seconds();
    if (sweep_) {
      std::fputs(sweep_->describe(run_).c_str(), stdout);
    }
    terminal_.end(run_);
    write_outputs(options_.to, run_, journal_);
    save_winners(options_.settings, run_);
    note_idle_options(options_.settings, run_);
    close_run(run_, journal_, known_);
  }

  Stopwatch stopwatch_;
  const CommandLine& line_;
  RunOptions options_;
  Shard shard_;
  KnownFailures known_;
  std::optional<ConfigSweep> sweep_;
  Run run_;
  RunJournal journal_;
  Supervisor supervisor_;
  Shrinker shrinker_;
  TerminalReport terminal_{stdout, isatty(STDOUT_FILENO) != 0};
};

}  // namespace

Run run_job(const CommandLine& line, RunOptions options, std::span<const Workload> workloads) {
  if (options.settings.backends.empty()) {
    options.settings.backends = {default_backend};
  }
  try {
    return Job(line, std::move(options), workloads).run();
  } catch (const Interrupted&) {
    print_note("interrupted while planning, before any case ran; no output is written");
    throw;
  }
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
