#include "harness/run/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/result_columns.h"
#include "harness/run/stand_in.h"

namespace gemmbench {
namespace {

Case refused(Result result, const std::string& reason) {
  result.status = Status::unsupported;
  result.message = reason;
  return {.result = std::move(result), .settled = true};
}

}  // namespace

void record(const Facts& facts, Result& result) {
  for (const auto& entry : facts.entries) {
    std::visit([&](const auto& value) { set_field(result, entry.first, value); }, entry.second);
  }
}

Execution Planner::plan_execution(const Problem& problem, const std::string& kernel, Facts& facts) {
  const Plan plan = device_.plan(problem, nullptr, {.kernel = kernel}, facts);
  Shape shape = plan.check_shape.value_or(problem.shape());
  if (!plan.check_shape && info_.emulation_flops > 0) {
    shape = stand_in_shape(problem, plan.tile, info_.emulation_flops);
  }
  if (shape == problem.shape()) {
    return {problem, plan, plan};
  }
  const Problem smaller = resized(problem, shape);
  Facts ignored;
  return {smaller, device_.plan(smaller, &problem, {.kernel = kernel}, ignored), plan};
}

Case Planner::plan_case(const Result& blank, const std::string& kernel) {
  Case planned{.result = blank, .kernel = kernel};
  Result& result = planned.result;
  result.kernel = kernel;
  Facts facts;
  try {
    const Execution execution = plan_execution(blank.workload.problem, kernel, facts);
    result.contract = to_string(execution.plan.contract);
    result.prepacked = execution.plan.prepacked_bytes > 0;
    planned.jobs = execution.full_plan.jobs;
  } catch (const Unsupported& refusal) {
    planned = refused(result, refusal.what());
  }
  record(facts, planned.result);
  return planned;
}

Case Planner::plan_default(const Result& blank, const std::vector<std::string>& kernels) {
  // The last refusal is the most general kernel's, but the first is of the one that users expect.
  std::optional<Case> first_refusal;
  for (const std::string& kernel : kernels) {
    Case planned = plan_case(blank, kernel);
    planned.result.default_kernel = true;
    if (!planned.settled) {
      return planned;
    }
    if (!first_refusal) {
      first_refusal = std::move(planned);
    }
  }
  return first_refusal.value();
}

std::vector<Case> Planner::plan(const Case& subject, const std::vector<std::string>& choices) {
  const Result& blank = subject.result;
  const Problem& problem = blank.workload.problem;
  if (const auto reason = find_unsupported_types(problem)) {
    return {refused(blank, *reason)};
  }
  const std::vector<std::string> kernels = device_.kernels(problem);
  offered_.insert(kernels.begin(), kernels.end());
  if (kernels.empty()) {
    return {refused(blank, fmt::format("no kernel takes {}", types_of(problem)))};
  }
  if (choices.empty()) {
    return {plan_default(blank, kernels)};
  }
  std::vector<Case> cases;
  for (const std::string& choice : choices) {
    const size_t before = cases.size();
    for (const std::string& kernel : kernels) {
      if (choice == "all" || choice == kernel) {
        cases.push_back(plan_case(blank, kernel));
      }
    }
    if (cases.size() == before) {
      cases.push_back(refused(blank, "this kernel is not offered for this problem"));
      cases.back().result.kernel = choice;
    }
  }
  return cases;
}

Execution Planner::replan(const Case& planned) {
  Facts known_already;
  return plan_execution(planned.result.workload.problem, planned.kernel, known_already);
}

}  // namespace gemmbench
