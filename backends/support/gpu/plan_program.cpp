#include "backends/support/gpu/plan_program.h"

#include <algorithm>
#include <utility>

#include "backends/support/gpu/arguments.h"
#include "backends/support/settings.h"
#include "harness/gemm/text.h"

namespace gemmbench::gpu {

PlanProgram::PlanProgram(LaunchTimer& timer, Plan plan)
    : StreamProgram(timer),
      plan_(std::move(plan)),
      overlapping_(split(setting(plan_, "overlap"), ',')) {
  for (const CompileJob& job : plan_.jobs) {
    modules_.push_back(timer.runtime().load_module(job.binary));
  }
  for (const Launch& launch : plan_.launches) {
    functions_.push_back(timer.runtime().find_function(modules_.at(launch.job).get(), launch));
  }
}

void PlanProgram::enqueue_launches(const Addresses& addresses, bool preparing) {
  Runtime& runtime = timer().runtime();
  bool follows_kernel = false;
  for (size_t i = 0; i < plan_.launches.size(); ++i) {
    if (const Launch& launch = plan_.launches[i]; launch.prepares == preparing) {
      PackedArguments arguments(launch, addresses, &runtime);
      if (std::exchange(follows_kernel, true) &&
          std::ranges::count(overlapping_, launch.entry) > 0) {
        runtime.launch_overlapping(functions_[i], launch, arguments.pointers());
      } else {
        runtime.launch(functions_[i], launch, arguments.pointers());
      }
    }
  }
}

void PlanProgram::prepare(const Addresses& addresses) {
  enqueue_launches(addresses, true);
  timer().finish();
}

void PlanProgram::enqueue(const Addresses& addresses) {
  for (size_t i = 0; i < plan_.workspaces.size(); ++i) {
    if (const Workspace& workspace = plan_.workspaces[i]; workspace.zeroed && workspace.bytes > 0) {
      timer().runtime().zero(addresses.workspace(i), workspace.bytes);
    }
  }
  enqueue_launches(addresses, false);
}

}  // namespace gemmbench::gpu
