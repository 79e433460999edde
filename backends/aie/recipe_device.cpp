#include "backends/aie/recipe_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "backends/aie/keep.h"
#include "backends/aie/mlir.h"
#include "backends/aie/planner.h"
#include "backends/aie/recipe_settings.h"
#include "backends/support/child_process.h"
#include "backends/support/gpu/placeholders.h"
#include "backends/support/shared_library.h"

namespace gemmbench::aie {
namespace {

constexpr const char* built_in_recipe = "iree";

bool mentions(const CompileJob& job, std::string_view placeholder) {
  const auto holds = [&](const std::string& text) {
    return text.find(placeholder) != std::string::npos;
  };
  return holds(job.binary) || std::ranges::any_of(job.command, holds) ||
         std::ranges::any_of(job.files, [&](const auto& file) { return holds(file.second); });
}

/// A bundle knows a job by its command less the folders, so this must be a folder and nothing else,
/// also on a machine with no compiler.
std::string peano_dir() {
  const std::string given = environment_variable("PEANO_INSTALL_DIR");
  return std::filesystem::absolute(given.empty() ? "/opt/llvm-aie" : given) / "";
}

/// What a recipe may ask about the product that one binary computes, on `columns` columns.
gpu::Placeholders describe_binary(const Array& array, const Problem& product, int64_t columns) {
  const auto number = [](int64_t value) { return std::vector{std::to_string(value)}; };
  gpu::Placeholders known = {
      {"m", number(product.m)},
      {"n", number(product.n)},
      {"k", number(product.k)},
      {"input", {to_string(product.a.type)}},
      {"output", {to_string(product.c.type)}},
      {"b_transposed", number(product.b.transposed ? 1 : 0)},
      {"columns", number(columns)},
      {"iree_target", {std::string(array.iree_name)}},
      {"peano_dir", {peano_dir()}},
  };
  if (const std::optional<std::string> mlir = to_mlir(product)) {
    known["mlir"] = {*mlir};
  }
  return known;
}

gpu::Placeholders describe_binary(const Array& array, const LaunchKind& kind) {
  gpu::Placeholders known = describe_binary(array, problem_of_launch(kind), kind.columns);
  known["tile_m"] = {std::to_string(kind.tile.m)};
  known["tile_n"] = {std::to_string(kind.tile.n)};
  known["tile_k"] = {std::to_string(kind.tile.k)};
  return known;
}

/// A recipe's job and, after a prebuilt xclbin, that of its instructions.
std::vector<CompileJob> pattern_of(const Plan& draft, const RecipeSettings& settings) {
  if (draft.jobs.size() != 1 || !draft.launches.empty()) {
    throw InputError("an AIE recipe has a [compile] and [settings], and no [[launch]]");
  }
  std::vector<CompileJob> jobs = draft.jobs;
  const bool prebuilt = jobs[0].command.empty();
  if (prebuilt && !settings.shape && !mentions(jobs[0], "{backend.")) {
    throw InputError("a prebuilt xclbin needs the setting shape, the MxNxK that it computes");
  }
  if (!settings.instructions.empty()) {
    if (!prebuilt) {
      throw InputError(
          "a compiler's instructions are named in [compile] outputs, after the xclbin");
    }
    jobs.push_back(
        {.binary = std::filesystem::path(jobs[0].binary).parent_path() / settings.instructions});
  }
  return jobs;
}

std::vector<CompileJob> filled(std::vector<CompileJob> pattern, const gpu::Placeholders& known) {
  Plan plan{.jobs = std::move(pattern)};
  gpu::fill_placeholders(plan, known);
  return plan.jobs;
}

/// Adds a launch, and its jobs unless an earlier launch has the same.
void add_launch(Plan& plan, const std::vector<CompileJob>& jobs, const std::string& entry) {
  const size_t first = std::ranges::search(plan.jobs, jobs).begin() - plan.jobs.begin();
  if (first == plan.jobs.size()) {
    plan.jobs.insert(plan.jobs.end(), jobs.begin(), jobs.end());
  }
  plan.launches.push_back({.job = static_cast<uint32_t>(first), .entry = entry});
}

bool finds_amd_aie_target() {
  constexpr double patience_s = 30;
  try {
    const auto [end, output] = run_process(
        {.command = {"iree-compile", "--iree-hal-list-target-backends"}}, {.seconds = patience_s});
    return end.succeeded() && output.find("amd-aie") != std::string::npos;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

RecipeDevice::RecipeDevice(const Array& array, BackendOptions options)
    : array_(array), options_(std::move(options)) {
  options_.threads = std::max(1, options_.threads);
}

std::vector<std::string> RecipeDevice::kernels(const Problem& /*problem*/) {
  return {fmt::format("{}/aie/{}.toml", options_.data_dir, built_in_recipe)};
}

Plan RecipeDevice::plan(const Problem& problem, const Problem* /*stands_for*/, Plan draft,
                        Facts& facts) {
  const RecipeSettings settings(draft.settings);
  const std::vector<CompileJob> pattern = pattern_of(draft, settings);
  const bool takes_mlir = mentions(pattern[0], "{backend.mlir}");
  const bool takes_tiles = mentions(pattern[0], "{backend.tile_");
  draft.jobs.clear();
  if (settings.planned) {
    record_legality(array_, problem, facts);
  }
  const std::optional<Schedule> schedule = settings.schedule(array_, problem);
  keep_case(options_.keep_dir, array_, draft.kernel, problem, schedule ? &*schedule : nullptr);

  // A compiler that chooses its own tiles is the judge of what is legal.
  const gpu::Placeholders as_it_stands = describe_binary(array_, problem, array_.columns);
  if (takes_mlir && !takes_tiles && as_it_stands.contains("mlir") && !lacks_compiler(draft)) {
    draft.jobs = filled(pattern, as_it_stands);
    draft.jobs[0].probe = true;
  }
  if (!schedule) {
    if (takes_mlir && !as_it_stands.contains("mlir")) {
      throw Unsupported("the problem is not one linalg op; set planned = true");
    }
    add_launch(draft, filled(pattern, as_it_stands), settings.entry);
    return draft;
  }

  if (takes_tiles) {
    record_schedule(array_, problem, *schedule, facts);
  } else {
    record_host_side(problem, *schedule, facts);
  }
  draft.contract.flushes_subnormals |= contract_of(problem).flushes_subnormals;
  for (const LaunchKind& kind : schedule->passes()) {
    add_launch(draft, filled(pattern, describe_binary(array_, kind)), settings.entry);
  }
  return draft;
}

void RecipeDevice::inspect(const Plan& plan, Facts& /*facts*/) {
  for (const Launch& launch : plan.launches) {
    image_of(plan, launch);
  }
}

bool RecipeDevice::has_iree() {
  if (!has_iree_) {
    has_iree_ = finds_amd_aie_target();
  }
  return *has_iree_;
}

bool RecipeDevice::lacks_compiler(const Plan& draft) {
  return draft.kernel == built_in_recipe && !has_iree();
}

Image RecipeDevice::image_of(const Plan& plan, const Launch& launch) {
  const bool apart = !RecipeSettings(plan.settings).instructions.empty();
  return read_image(plan.jobs.at(launch.job).binary,
                    apart ? plan.jobs.at(launch.job + 1).binary : "");
}

}  // namespace gemmbench::aie
