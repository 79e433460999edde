#include "harness/run/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/result_columns.h"
#include "harness/gemm/text.h"
#include "harness/kernels/job_identity.h"
#include "harness/run/stand_in.h"

namespace gemmbench {
namespace {

Case refused(Result result, const std::string& reason) {
  result.status = Status::unsupported;
  result.message = reason;
  return {.result = std::move(result), .settled = true};
}

Problem problem_to_check(const Problem& problem, const Plan& plan, double budget_flops) {
  if (problem.convolution) {
    return budget_flops > 0 ? stand_in_convolution(problem, plan.tile, budget_flops) : problem;
  }
  Shape shape = plan.check_shape.value_or(problem.shape());
  if (!plan.check_shape && budget_flops > 0) {
    shape = stand_in_shape(problem, plan.tile, budget_flops);
  }
  return shape == problem.shape() ? problem : resized(problem, shape);
}

void require_filled_in(const Plan& plan) {
  for (const CompileJob& job : plan.jobs) {
    for (const std::string& word : job.command) {
      if (const size_t at = word.find("{backend."); at != std::string::npos) {
        throw InputError(fmt::format("{} is not filled in by this backend",
                                     word.substr(at, word.find('}', at) + 1 - at)));
      }
    }
  }
}

/// Moves the preferred kernels to the front, in their order.
template <class Candidate>
void put_first(const std::vector<std::string>& preferred, std::vector<Candidate>& kernels) {
  auto rest = kernels.begin();
  for (const std::string& name : preferred) {
    rest = std::stable_partition(rest, kernels.end(), [&](const Candidate& kernel) {
      return kernel.name.shortened().text() == name;
    });
  }
}

}  // namespace

void record(const Facts& facts, Result& result) {
  for (const auto& entry : facts.entries) {
    std::visit([&](const auto& value) { set_field(result, entry.first, value); }, entry.second);
  }
}

Recipe& Planner::recipe(const std::string& file) {
  return recipes_.try_emplace(file, file, info_, options_).first->second;
}

std::vector<Planner::Candidate> Planner::expand(const std::string& source, const std::string& base,
                                                const Problem& problem) {
  std::vector<Candidate> candidates;
  for (const std::string& configuration : recipe(source).configurations(problem)) {
    candidates.push_back({{base, configuration}, source});
  }
  return candidates;
}

/// A convolution goes only to the backends, and the built-in kernels, that have asked for it.
std::vector<std::string> Planner::kernel_names(const Problem& problem) {
  if (!problem.convolution) {
    return device_.kernels(problem);
  }
  // Naming a GEMM kernel is not a spelling mistake.
  const Problem gemm = parse_workload({{"shape", "1x1x1"}, {"types", types_of(problem)}}).problem;
  for (const std::string& kernel : device_.kernels(gemm)) {
    offered_.insert(KernelName(kernel).shortened().base);
  }
  return device_.convolution_kernels(problem);
}

/// Why no kernel of this device, and no recipe on it, can take the problem.
std::optional<std::string> Planner::find_refusal(const Problem& problem) {
  std::optional<std::string> reason = find_unsupported_types(problem);
  if (!reason && problem.convolution) {
    try {
      kernel_names(problem);
    } catch (const Unsupported& refusal) {
      reason = refusal.what();
    }
  }
  return reason;
}

std::vector<Planner::Candidate> Planner::offered_for(const Problem& problem) {
  std::vector<Candidate> candidates;
  for (const std::string& kernel : kernel_names(problem)) {
    const KernelName name(kernel);
    offered_.insert(name.shortened().base);
    if (!name.is_recipe_file()) {
      candidates.push_back({name});
    } else if (!recipe(name.base).find_mismatch(problem)) {
      std::ranges::move(expand(name.base, name.shortened().base, problem),
                        std::back_inserter(candidates));
    }
  }
  return candidates;
}

/// The file of the recipe that a choice names, or nothing for any other kernel.
std::optional<std::string> Planner::recipe_of(const KernelName& choice, const Problem& problem) {
  if (choice.is_recipe_file()) {
    return choice.base;
  }
  for (const std::string& kernel : kernel_names(problem)) {
    if (const KernelName name(kernel);
        name.is_recipe_file() && name.shortened().base == choice.base) {
      return name.base;
    }
  }
  return std::nullopt;
}

/// Throws Unsupported if the choice selects nothing for this problem.
std::vector<Planner::Candidate> Planner::chosen_for(const Result& blank, const KernelName& choice) {
  const Problem& problem = blank.workload.problem;
  if (choice.is_recipe_file() &&
      std::ranges::count(recipe(choice.base).backends(), to_lower(blank.backend)) == 0) {
    throw Unsupported("the recipe is for another backend");
  }
  if (const auto file = recipe_of(choice, problem);
      file && recipe(*file).admits(choice.configuration())) {
    offered_.insert(choice.shortened().base);
    return {{choice, *file}};
  }
  std::vector<Candidate> candidates =
      choice.is_recipe_file() ? expand(choice.base, choice.base, problem) : offered_for(problem);
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return !choice.selects(candidate.name); });
  if (candidates.empty()) {
    throw Unsupported(fmt::format("no configuration of this kernel takes {} {} on {}",
                                  sizes_of(problem), types_of(problem), info_.target));
  }
  return candidates;
}

Plan Planner::draft_for(const Problem& problem, const Candidate& kernel) {
  const std::string source = find_binary_source(sources_, kernel.name);
  if (source == "none") {
    throw Unsupported("--binaries gives this kernel no binaries");
  }
  Plan draft = kernel.recipe.empty()
                   ? Plan()
                   : recipe(kernel.recipe).draft(problem, kernel.name.configuration());
  draft.kernel = kernel.name.shortened().text();
  if (source.starts_with('/')) {
    if (draft.jobs.empty()) {
      throw InputError(fmt::format("--binaries: {} loads no binary", draft.kernel));
    }
    draft.jobs = {{.binary = source}};
  }
  return draft;
}

void Planner::add_jobs(const Problem& problem, const Candidate& kernel, const Plan& plan,
                       Case& planned) {
  // Where a recipe makes the launches itself, the backend only fills in this machine's toolchain.
  const Plan draft = draft_for(problem, kernel);
  const bool says_all = !draft.launches.empty() && draft.jobs.size() == plan.jobs.size();
  std::ranges::copy(plan.jobs, std::back_inserter(planned.jobs));
  std::ranges::transform(says_all ? draft.jobs : plan.jobs,
                         std::back_inserter(planned.portable_keys), portable_job_hash);
}

Execution Planner::plan_execution(const Problem& problem, const Candidate& kernel, Facts& facts) {
  const auto plan_for = [&](const Problem& planned, const Problem* stands_for, Facts& noted) {
    Plan draft = draft_for(planned, kernel);
    try {
      Plan plan = device_.plan(planned, stands_for, std::move(draft), noted);
      require_filled_in(plan);
      return plan;
    } catch (const InputError& complaint) {
      if (kernel.recipe.empty()) {
        throw;
      }
      throw InputError(recipe(kernel.recipe).locate(complaint.what()));
    }
  };
  const Plan plan = plan_for(problem, nullptr, facts);
  const Problem smaller = problem_to_check(problem, plan, info_.emulation_flops);
  if (smaller == problem) {
    return {problem, plan, plan};
  }
  try {
    Facts ignored;
    return {smaller, plan_for(smaller, &problem, ignored), plan};
  } catch (const Unsupported& refusal) {
    throw Unsupported(fmt::format("too large to emulate, and refused at {}: {}", sizes_of(smaller),
                                  refusal.what()));
  }
}

Case Planner::plan_case(const Result& blank, const Candidate& kernel) {
  Case planned{.result = blank};
  Result& result = planned.result;
  result.kernel = kernel.name.shortened().text();
  Facts facts;
  try {
    const Execution execution = plan_execution(blank.workload.problem, kernel, facts);
    result.contract = to_string(execution.plan.contract);
    result.prepacked = execution.plan.prepacked_bytes > 0;
    add_jobs(blank.workload.problem, kernel, execution.full_plan, planned);
    planned.own_jobs = planned.jobs.size();
    if (execution.plan.jobs != planned.jobs) {
      add_jobs(execution.problem, kernel, execution.plan, planned);
    }
    if (!planned.jobs.empty()) {
      result.binary_source = planned.jobs[0].command.empty() ? "prebuilt" : "compile";
    }
  } catch (const Unsupported& refusal) {
    planned = refused(result, refusal.what());
  }
  planned.kernel = kernel.name.text();
  planned.recipe = kernel.recipe;
  record(facts, planned.result);
  return planned;
}

Case Planner::plan_best(const Result& blank, const std::vector<Candidate>& kernels) {
  // The last refusal is the most general kernel's, but the first is of the one that users expect.
  std::optional<Case> first_refusal;
  for (const Candidate& kernel : kernels) {
    Case planned = plan_case(blank, kernel);
    if (!planned.settled) {
      return planned;
    }
    if (!first_refusal) {
      first_refusal = std::move(planned);
    }
  }
  return first_refusal.value_or(
      refused(blank, fmt::format("no built-in kernel takes {}; --kernel FILE.toml gives a recipe",
                                 types_of(blank.workload.problem))));
}

std::vector<Case> Planner::plan(const Case& subject, std::vector<std::string> choices) {
  Result blank = subject.result;
  blank.default_kernel = choices.empty();
  if (const auto reason = find_refusal(blank.workload.problem)) {
    return {refused(blank, *reason)};
  }
  const bool every_configuration = std::erase(choices, "all") > 0;
  std::vector<Case> cases;
  const auto add = [&](std::vector<Candidate> kernels) {
    if (!every_configuration || kernels.empty()) {
      put_first(subject.preferred, kernels);
      cases.push_back(plan_best(blank, kernels));
    }
    for (size_t i = 0; every_configuration && i < kernels.size(); ++i) {
      cases.push_back(plan_case(blank, kernels[i]));
    }
  };
  if (choices.empty()) {
    add(offered_for(blank.workload.problem));
  }
  for (const std::string& choice : choices) {
    try {
      add(chosen_for(blank, KernelName(choice)));
    } catch (const Unsupported& refusal) {
      Case& added = cases.emplace_back(refused(blank, refusal.what()));
      added.kernel = choice;
      added.result.kernel = KernelName(choice).shortened().text();
    }
  }
  return cases;
}

Execution Planner::replan(const Case& planned) {
  Facts known_already;
  Execution execution = plan_execution(planned.result.workload.problem,
                                       {KernelName(planned.kernel), planned.recipe}, known_already);
  for (Plan* plan : {&execution.plan, &execution.full_plan}) {
    for (CompileJob& job : plan->jobs) {
      const size_t index = std::ranges::find(planned.jobs, job) - planned.jobs.begin();
      if (index >= planned.binaries.size()) {
        throw std::runtime_error("the kernel's plan has changed since it was compiled");
      }
      job.binary = planned.binaries[index];
    }
  }
  return execution;
}

}  // namespace gemmbench
