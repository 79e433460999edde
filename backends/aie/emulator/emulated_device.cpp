#include "backends/aie/emulator/emulated_device.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "backends/aie/emulator/array_model.h"
#include "backends/aie/emulator/stand_in.h"
#include "backends/aie/emulator/walk.h"
#include "backends/aie/host_program.h"
#include "backends/aie/keep.h"
#include "backends/aie/planner.h"
#include "backends/aie/recipe_device.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

constexpr const char* kernel_name = "whole_array";

class EmulatedDevice : public RecipeDevice {
 public:
  using RecipeDevice::RecipeDevice;

  std::vector<std::string> kernels(const Problem& problem) override {
    std::vector<std::string> names = RecipeDevice::kernels(problem);
    names.insert(has_iree() ? names.end() : names.begin(), kernel_name);
    return names;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (lacks_compiler(draft)) {
      throw Unsupported("no iree-compile with the amd-aie target is on PATH");
    }
    if (!draft.jobs.empty() || !draft.settings.empty()) {
      facts.text("mode", std::string(to_string(Mode::compile_only)));
      return RecipeDevice::plan(problem, stands_for, std::move(draft), facts);
    }
    if (draft.kernel != kernel_name) {
      throw Unsupported(unknown_name("AIE kernel", draft.kernel, {kernel_name}));
    }
    const Problem& full = stands_for != nullptr ? *stands_for : problem;
    record_legality(array(), full, facts);
    const Schedule schedule = plan_schedule(array(), full);
    record_schedule(array(), full, schedule, facts);
    if (stands_for == nullptr) {
      keep_case(options().keep_dir, array(), draft.kernel, problem, &schedule);
    }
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
      return make_array_model(array(), make_design(array(), kind), options().threads);
    };
    return std::make_unique<HostProgram>(problem, schedule, load_model, options().threads);
  }

 private:
  /// All launches of a kind have the same descriptors, so one walk covers them.
  void require_legal(const Schedule& schedule) const {
    std::vector<LaunchKind> kinds = schedule.passes();
    kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
    for (const LaunchKind& kind : kinds) {
      if (const Violation violation = walk(array(), kind)) {
        throw std::runtime_error("the array model refuses the plan: " + *violation);
      }
    }
  }
};

}  // namespace

std::unique_ptr<Device> make_emulated_device(const Array& array, const BackendOptions& options) {
  return std::make_unique<EmulatedDevice>(array, options);
}

}  // namespace gemmbench::aie
