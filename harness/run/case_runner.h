#pragma once

#include <functional>
#include <map>

#include "backends/api/backend.h"
#include "harness/run/case.h"
#include "harness/run/control_kernels.h"
#include "harness/run/device_rig.h"
#include "harness/run/planner.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// Takes compiled cases through load, check and time, in the worker.
class CaseRunner {
 public:
  /// Called as each stage begins, with all that is known by then.
  using StageCallback = std::function<void(const Result&)>;

  CaseRunner(Device& device, const DeviceInfo& info, const RunSettings& settings);

  /// Every failure of the case, short of a crash or hang, comes back as its status.
  Result run(const Case& planned, const Execution& execution, const StageCallback& on_stage);

 private:
  /// One case under way.
  struct Attempt {
    const Execution& execution;
    const StageCallback& on_stage;
    Result result;
    Facts facts;
  };

  bool enter(Attempt& attempt, Stage stage) const;
  bool accept(Attempt& attempt, Verification& verification, const Verdict& verdict) const;
  void run_stages(Attempt& attempt);
  void inspect(const Plan& plan, Facts& facts);
  std::unique_ptr<Program> load(Attempt& attempt);
  void time(Attempt& attempt, DeviceRig& rig, Verification& verification);
  void add_rates(Result& result);

  Device& device_;
  const DeviceInfo& info_;
  const RunSettings& settings_;
  Arena arena_;
  ControlKernels controls_;
  /// Many cases share a binary, and disassembling it takes longer than a small case.
  std::map<std::vector<std::string>, Facts> inspected_;
};

}  // namespace gemmbench
