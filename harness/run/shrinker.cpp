#include "harness/run/shrinker.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "backends/support/stopwatch.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/shape_search.h"
#include "harness/run/supervisor.h"

namespace gemmbench {
namespace {

RunSettings trial_settings(RunSettings settings, const Case& planned, double budget_s) {
  settings.backends = {settings.backends.at(planned.backend)};
  settings.kernels = {planned.kernel};
  settings.until = Stage::check;
  // Every run makes the first exact pass, but how many more depends on its speed.
  settings.check = {
      .seed = settings.check.seed, .repeat = std::max(settings.check.repeat, 1), .explain = false};
  settings.options.keep_dir.clear();
  settings.options.timeout_s = std::min(settings.options.timeout_s, budget_s);
  settings.verbose = false;
  return settings;
}

/// What the search varies. Of a convolution: groups, images, and a group's output and input
/// channels.
Shape searched_shape(const Problem& problem) {
  const auto& convolution = problem.convolution;
  return convolution ? Shape{convolution->groups, convolution->images,
                             convolution->out_channels / convolution->groups,
                             convolution->in_channels / convolution->groups}
                     : problem.shape();
}

Problem at_searched_shape(const Problem& problem, const Shape& shape) {
  if (!problem.convolution) {
    return resized(problem, shape);
  }
  Convolution convolution = *problem.convolution;
  convolution.groups = shape.batch;
  convolution.images = shape.m;
  convolution.out_channels = shape.batch * shape.n;
  convolution.in_channels = shape.batch * shape.k;
  return convolution_problem(convolution, problem);
}

/// Runs the kernel of one case on other shapes, and remembers the last on which it was wrong.
class Trials {
 public:
  Trials(const RunSettings& settings, const Case& planned, double budget_s)
      : settings_(trial_settings(settings, planned, budget_s)),
        workload_(planned.result.workload),
        budget_s_(budget_s) {
    remember_binaries(planned);
  }

  bool fails(const Shape& shape) {
    if (is_over()) {
      return false;
    }
    try {
      Case trial = plan(shape);
      compile(trial);
      trial.result = supervisor_->execute(trial);
      if (trial.result.status != Status::wrong) {
        return false;
      }
      last_wrong = std::move(trial);
      return true;
    } catch (const Interrupted&) {
      return false;
    } catch (const std::exception&) {
      return false;  // A shape that cannot be run shows nothing.
    }
  }

  bool is_over() const { return stopwatch_.seconds() >= budget_s_ || interrupting_signal() != 0; }

  std::optional<Case> last_wrong;

 private:
  Case plan(const Shape& shape) {
    if (!supervisor_) {
      supervisor_.emplace(settings_);
    }
    Workload smaller = workload_;
    smaller.problem = at_searched_shape(smaller.problem, shape);
    validate(smaller.problem);
    return supervisor_->plan({&smaller, 1}).at(0);
  }

  void compile(Case& trial) {
    const auto is_known = [&](const CompileJob& job) { return binaries_.contains(job); };
    if (std::ranges::all_of(trial.jobs, is_known)) {
      for (const CompileJob& job : trial.jobs) {
        trial.binaries.push_back(binaries_.at(job));
      }
      return;
    }
    settings_.compile_timeout_s = std::clamp(budget_s_ - stopwatch_.seconds(), 0.01, budget_s_);
    compilers_.emplace_back(settings_).run({&trial, 1}, [](int64_t, int64_t) {});
    remember_binaries(trial);
  }

  void remember_binaries(const Case& compiled) {
    for (size_t i = 0; i < compiled.binaries.size() && !compiled.settled; ++i) {
      binaries_[compiled.jobs[i]] = compiled.binaries[i];
    }
  }

  Stopwatch stopwatch_;
  RunSettings settings_;
  Workload workload_;
  double budget_s_;
  std::list<CompilePhase> compilers_;  ///< they own the binaries
  std::map<CompileJob, std::string> binaries_;
  std::optional<Supervisor> supervisor_;
};

/// A fault that comes and goes, or comes only with timing, may not come with the printed command.
bool is_worth_shrinking(const Result& result) {
  return result.status == Status::wrong && result.stage == Stage::check &&
         !result.diagnosis.starts_with("intermittent");
}

}  // namespace

void Shrinker::shrink(const Case& planned, Result& result) {
  if (left_s_ <= 0 || planned.settled || !is_worth_shrinking(result)) {
    return;
  }
  const Stopwatch stopwatch;
  Trials trials(settings_, planned, std::min(left_s_, settings_.shrink_s / 2));
  const Problem& problem = result.workload.problem;
  Shape start = searched_shape(problem);
  if (!result.checked_shape.empty() && !problem.convolution) {
    const Shape checked = parse_workload({{"shape", result.checked_shape}}).problem.shape();
    start = trials.fails(checked) ? checked : start;
  }
  const Shape smallest =
      smallest_failing_shape(start, [&](const Shape& shape) { return trials.fails(shape); });
  left_s_ -= stopwatch.seconds();
  if (!trials.last_wrong) {
    return;
  }
  trials.last_wrong->backend = planned.backend;
  result.diagnosis +=
      fmt::format("{}smallest{}: at {}, {}\n  {}", result.diagnosis.empty() ? "" : "\n",
                  trials.is_over() ? " so far" : "", sizes_of(at_searched_shape(problem, smallest)),
                  trials.last_wrong->result.message, command_(*trials.last_wrong));
}

}  // namespace gemmbench
