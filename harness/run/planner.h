#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "harness/kernels/binary_source.h"
#include "harness/kernels/kernel_name.h"
#include "harness/kernels/recipe.h"
#include "harness/run/case.h"

namespace gemmbench {

/// What a worker loads and checks for a case: its own problem, or a stand-in.
struct Execution {
  Problem problem;
  Plan plan;
  Plan full_plan;
};

/// Chooses kernels for problems, and has the device plan them.
class Planner {
 public:
  Planner(Device& device, DeviceInfo info, BackendOptions options, BinarySources sources = {})
      : device_(device),
        info_(std::move(info)),
        options_(std::move(options)),
        sources_(std::move(sources)) {}

  /// The cases that `choices`, the values of --kernel, select for a problem. Each choice gives the
  /// best of its configurations that has a plan, or with "all" among the choices, every one. With
  /// no choice it is the backend's best. `subject.preferred` overrides the order of the candidates.
  std::vector<Case> plan(const Case& subject, std::vector<std::string> choices);

  /// Plans a case again, in the worker that is to run it, and fills in its binaries.
  Execution replan(const Case& planned);

  /// The kernels that the device has offered for any problem since the last call.
  std::set<std::string> take_offered() { return std::exchange(offered_, {}); }

 private:
  struct Candidate {
    KernelName name;     ///< as --kernel takes it
    std::string recipe;  ///< the file, if it is one
  };

  Recipe& recipe(const std::string& file);
  std::vector<Candidate> expand(const std::string& source, const std::string& base,
                                const Problem& problem);
  std::vector<std::string> kernel_names(const Problem& problem);
  std::optional<std::string> find_refusal(const Problem& problem);
  std::vector<Candidate> offered_for(const Problem& problem);
  std::optional<std::string> recipe_of(const KernelName& choice, const Problem& problem);
  std::vector<Candidate> chosen_for(const Result& blank, const KernelName& choice);
  Plan draft_for(const Problem& problem, const Candidate& kernel);
  void add_jobs(const Problem& problem, const Candidate& kernel, const Plan& plan, Case& planned);
  Execution plan_execution(const Problem& problem, const Candidate& kernel, Facts& facts);
  Case plan_case(const Result& blank, const Candidate& kernel);
  Case plan_best(const Result& blank, const std::vector<Candidate>& kernels);

  Device& device_;
  DeviceInfo info_;
  BackendOptions options_;
  BinarySources sources_;
  std::map<std::string, Recipe> recipes_;
  std::set<std::string> offered_;
};

/// Copies a backend's figures into a result.
void record(const Facts& facts, Result& result);

}  // namespace gemmbench
