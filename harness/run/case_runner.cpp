#include "harness/run/case_runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/support/stopwatch.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/result_columns.h"
#include "harness/run/explanation.h"
#include "harness/run/kept_answers.h"
#include "harness/run/timing.h"

namespace gemmbench {
namespace {

Status status_of(const std::exception& error, Stage stage) {
  if (dynamic_cast<const Unsupported*>(&error) != nullptr) {
    return Status::unsupported;
  }
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return Status::out_of_memory;
  }
  if (dynamic_cast<const TimedOut*>(&error) != nullptr) {
    return Status::timeout;
  }
  if (stage <= Stage::compile) {
    return Status::compile_error;
  }
  return stage == Stage::load ? Status::load_error : Status::crash;
}

/// Fails a case that has passed so far, if it breaks a budget.
bool is_over_budget(const Budgets& budgets, Result& result) {
  if (const auto overrun = is_good(result.status) ? find_overrun(budgets, result) : std::nullopt) {
    result.status = Status::over_budget;
    result.message = *overrun;
  }
  return result.status == Status::over_budget;
}

}  // namespace

CaseRunner::CaseRunner(Device& device, const DeviceInfo& info, const RunSettings& settings)
    : device_(device),
      info_(info),
      settings_(settings),
      arena_(device, info, settings.memory_bytes) {}

Result CaseRunner::run(const Case& planned, const Execution& execution,
                       const StageCallback& on_stage) {
  Attempt attempt{execution, on_stage, planned.result};
  try {
    run_stages(attempt);
  } catch (const std::exception& error) {
    attempt.result.status = status_of(error, attempt.result.stage);
    attempt.result.message = error.what();
  }
  record(attempt.facts, attempt.result);
  is_over_budget(settings_.budgets, attempt.result);
  if (is_failure(attempt.result.status)) {
    // A wrong kernel gets no speed, not even in the backend's own figures.
    std::erase_if(attempt.result.extra, [](const auto& entry) {
      return entry.first.ends_with("_s") && find_result_column(entry.first) == nullptr;
    });
  }
  return attempt.result;
}

/// Begins a stage, unless it is past the last that was asked for or that the device can do, or a
/// budget is broken already.
bool CaseRunner::enter(Attempt& attempt, Stage stage) const {
  // A backend may lower one case's mode as it plans it: an emulator need not run every binary.
  const Mode mode = std::max(info_.mode, attempt.result.mode);
  const Stage last = mode == Mode::hardware   ? Stage::time
                     : mode == Mode::emulated ? Stage::check
                                              : Stage::compile;
  if (stage > std::min(settings_.until, last)) {
    return false;
  }
  record(std::exchange(attempt.facts, {}), attempt.result);
  if (is_over_budget(settings_.budgets, attempt.result)) {
    return false;
  }
  attempt.result.stage = stage;
  attempt.on_stage(attempt.result);
  return true;
}

/// Records a verdict, and returns whether the kernel is right.
bool CaseRunner::accept(Attempt& attempt, Verification& verification,
                        const Verdict& verdict) const {
  Result& result = attempt.result;
  if (verdict.effective_bits) {
    result.effective_bits = verdict.effective_bits;
  }
  result.status = verdict.right ? Status::pass : Status::wrong;
  if (verdict.right) {
    return true;
  }
  result.message = verdict.message;
  if (settings_.check.explain) {
    explain(verdict, verification, settings_.check, result, [&] { attempt.on_stage(result); });
  }
  return false;
}

void CaseRunner::run_stages(Attempt& attempt) {
  const auto& [problem, plan, full_plan] = attempt.execution;
  Result& result = attempt.result;
  result.status = Status::compiled;
  result.stage = Stage::compile;
  if (!full_plan.jobs.empty()) {
    inspect(full_plan, attempt.facts);
  }
  if (!enter(attempt, Stage::load)) {
    return;
  }
  if (settings_.until > Stage::load) {
    require_memory(problem, plan, info_, settings_.memory_bytes);
  }
  const std::unique_ptr<Program> program = load(attempt);
  if (!enter(attempt, Stage::check)) {
    return;
  }
  if (problem != result.workload.problem) {
    result.checked_shape = sizes_of(problem);
  }
  DeviceRig rig(device_, info_, arena_, problem, plan, *program, attempt.facts);
  Verification verification(problem, plan.contract, settings_.check, rig);
  if (!accept(attempt, verification, verification.check())) {
    return;
  }
  if (info_.mode == Mode::hardware) {
    result.first_launch_s = rig.first_launch_s();
    result.prepare_s = rig.prepare_s();
  }
  if (enter(attempt, Stage::time)) {
    time(attempt, rig, verification);
  }
}

void CaseRunner::inspect(const Plan& plan, Facts& facts) {
  std::vector<std::string> code;
  std::ranges::transform(plan.jobs, std::back_inserter(code), &CompileJob::binary);
  std::ranges::transform(plan.launches, std::back_inserter(code), &Launch::entry);
  code.push_back(plan.kernel);
  if (!inspected_.contains(code)) {
    device_.inspect(plan, facts);
    inspected_[code] = facts;
  }
  facts = inspected_[code];
}

std::unique_ptr<Program> CaseRunner::load(Attempt& attempt) {
  const Execution& execution = attempt.execution;
  const auto timed_load = [&](Facts& facts, std::optional<double>& seconds) {
    const Stopwatch stopwatch;
    std::unique_ptr<Program> program = device_.load(execution.problem, execution.plan, facts);
    if (info_.mode == Mode::hardware) {
      seconds = stopwatch.seconds();
    }
    return program;
  };
  std::unique_ptr<Program> program = timed_load(attempt.facts, attempt.result.load_s);
  if (info_.mode == Mode::hardware && !execution.plan.jobs.empty()) {
    program.reset();
    Facts known_already;
    program = timed_load(known_already, attempt.result.reload_s);
  }
  return program;
}

void CaseRunner::time(Attempt& attempt, DeviceRig& rig, Verification& verification) {
  Result& result = attempt.result;
  if (settings_.cold_cache) {
    rig.keep_cold();
  }
  const Sampler sampler = [&](int64_t count) { return rig.sample(count); };
  // The check has warmed the host up, but left a GPU mostly idle.
  if (!info_.host_memory) {
    warm_up(sampler, settings_.time_budget_s - rig.first_launch_s().value_or(0));
  }
  Samples samples = collect_samples(sampler, settings_.time_budget_s);
  verification.arm();
  const auto timed_launch = [&] { return rig.sample(1).front(); };
  const double armed_s = timed_launch();
  if (!accept(attempt, verification, verification.judge_timed()) ||
      !accept(attempt, verification,
              judge_kept_answers(verification, armed_s, samples.seconds, timed_launch))) {
    return;
  }
  samples.add({&armed_s, 1});
  if (samples.discarded > 0) {
    result.extra["discarded_samples"] = static_cast<double>(samples.discarded);
  }
  const TimeSummary summary = summarize(samples.seconds);
  if (summary.median_s <= 0) {
    result.message = "not timed: the device gave no usable sample";
    return;
  }
  result.time_s = summary.median_s;
  result.time_spread = summary.spread;
  result.samples = summary.samples;
  if (info_.host_memory) {
    controls_.record(result);
  }
  add_rates(result);
}

void CaseRunner::add_rates(Result& result) {
  const Problem& problem = result.workload.problem;
  const double seconds = result.time_s.value();
  if (flops(problem) == 0) {
    return;
  }
  result.gflops = flops(problem) / seconds / 1e9;
  result.gbytes_per_s = traffic_bytes(problem) / seconds / 1e9;
  const Ceiling ceiling = device_.ceiling(problem);
  if (ceiling.flops_per_s > 0 && ceiling.bytes_per_s > 0) {
    // Operands that stay in a warm cache are not bound by memory.
    const double cached = settings_.cold_cache ? 0 : static_cast<double>(info_.cache_bytes);
    const double least_s = std::max(flops(problem) / ceiling.flops_per_s,
                                    (traffic_bytes(problem) - cached) / ceiling.bytes_per_s);
    result.roofline_percent = 100 * least_s / seconds;
  }
}

}  // namespace gemmbench
