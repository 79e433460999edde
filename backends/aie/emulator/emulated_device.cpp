#include "backends/aie/emulator/emulated_device.h"

#include <algorithm>
#include <stdexcept>

#include "backends/aie/emulator/array_model.h"
#include "backends/aie/emulator/stand_in.h"
#include "backends/aie/emulator/walk.h"
#include "backends/aie/host_program.h"
#include "backends/aie/planner.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

constexpr const char* kernel_name = "whole_array";

class EmulatedDevice : public Device {
 public:
  EmulatedDevice(const Array& array, int threads) : array_(array), threads_(std::max(1, threads)) {}

  std::vector<std::string> kernels(const Problem& /*problem*/) override { return {kernel_name}; }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (!draft.jobs.empty() || !draft.launches.empty()) {
      throw Unsupported("the array model cannot run a compiled binary");
    }
    if (draft.kernel != kernel_name) {
      throw Unsupported(unknown_name("AIE kernel", draft.kernel, {kernel_name}));
    }
    const Problem& full = stands_for != nullptr ? *stands_for : problem;
    record_legality(array_, full, facts);
    const Schedule schedule = plan_schedule(array_, full);
    record_schedule(array_, full, schedule, facts);
    require_legal(schedule);

    const Tile& tile = schedule.tiling.tile;
    draft.contract = contract_of(problem);
    draft.tile = {tile.m, tile.n, tile.k};
    draft.settings = to_settings(schedule.tiling);
    draft.check_shape = stands_for != nullptr ? std::nullopt : stand_in_shape(problem, schedule);
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    const Schedule schedule(problem, tiling_from_settings(plan.settings));
    require_legal(schedule);
    const auto load_model = [&](const LaunchKind& kind) {
      return make_array_model(array_, make_design(array_, kind), threads_);
    };
    return std::make_unique<HostProgram>(problem, schedule, load_model, threads_);
  }

 private:
  /// All launches of a kind have the same descriptors, so one walk covers them.
  void require_legal(const Schedule& schedule) const {
    std::vector<LaunchKind> kinds = schedule.passes();
    kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
    for (const LaunchKind& kind : kinds) {
      if (const Violation violation = walk(array_, kind)) {
        throw std::runtime_error("the array model refuses the plan: " + *violation);
      }
    }
  }

  const Array& array_;
  int threads_;
};

}  // namespace

std::unique_ptr<Device> make_emulated_device(const Array& array, int threads) {
  return std::make_unique<EmulatedDevice>(array, threads);
}

}  // namespace gemmbench::aie
