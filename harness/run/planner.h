#pragma once

#include <set>
#include <string>
#include <vector>

#include "backends/api/backend.h"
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
  Planner(Device& device, DeviceInfo info, const BackendOptions& /*options*/)
      : device_(device), info_(std::move(info)) {}

  /// A case for each kernel that `choices` (the values of --kernel) selects, or for the default
  /// one.
  std::vector<Case> plan(const Case& subject, const std::vector<std::string>& choices);

  /// Plans a case again, in the worker that is to run it.
  Execution replan(const Case& planned);

  /// The kernels that the device has offered for any problem since the last call.
  std::set<std::string> take_offered() { return std::exchange(offered_, {}); }

 private:
  Execution plan_execution(const Problem& problem, const std::string& kernel, Facts& facts);
  Case plan_case(const Result& blank, const std::string& kernel);
  Case plan_default(const Result& blank, const std::vector<std::string>& kernels);

  Device& device_;
  DeviceInfo info_;
  std::set<std::string> offered_;
};

/// Copies a backend's figures into a result.
void record(const Facts& facts, Result& result);

}  // namespace gemmbench
