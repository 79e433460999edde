#include "backends/xe/compiling_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/support/gpu/placeholders.h"
#include "backends/support/settings.h"
#include "backends/xe/code_figures.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {
namespace {

bool declares_dpas(const Plan& plan) {
  return plan.settings.contains("dpas") && parse_flag("dpas", setting(plan, "dpas"));
}

void vet_settings(const Plan& plan) {
  const std::vector<std::string> known = {"dpas", "build_flags"};
  for (const auto& [key, value] : plan.settings) {
    if (std::ranges::count(known, key) == 0) {
      throw InputError(fmt::format("{}: {}", plan.kernel, unknown_name("setting", key, known)));
    }
  }
}

void vet_launch(const Launch& launch, const Target& target) {
  for (const auto& sides : {launch.grid, launch.block}) {
    if (!std::ranges::all_of(sides, [](int64_t side) { return std::in_range<uint32_t>(side); })) {
      throw Unsupported(fmt::format("{} is too large for a launch", fmt::join(sides, "x")));
    }
  }
  if (launch.shared_bytes > target.local_bytes) {
    throw Unsupported(fmt::format("needs {} of local memory; {} has {}",
                                  format_bytes(static_cast<double>(launch.shared_bytes)),
                                  target.name,
                                  format_bytes(static_cast<double>(target.local_bytes))));
  }
}

/// Writing it slows the compiler, so it comes from the command that is not timed.
void ask_for_assembly(Plan& plan, const std::string& script) {
  for (CompileJob& job : plan.jobs) {
    if (!job.command.empty() && job.command[0] == script && job.ir_command.empty()) {
      job.ir_command = job.command;
      job.ir_command.insert(job.ir_command.begin() + 1, "--assembly");
    }
  }
}

}  // namespace

CompilingDevice::CompilingDevice(const BackendOptions& options, Target target,
                                 std::string ocloc_device)
    : data_dir_(options.data_dir),
      keeps_(!options.keep_dir.empty()),
      target_(std::move(target)),
      ocloc_device_(std::move(ocloc_device)) {}

std::vector<std::string> CompilingDevice::kernels(const Problem& problem) {
  // Past this, reading B once for each 16 rows costs more than the idle rows of a whole block.
  constexpr int64_t few_rows = 32;
  std::vector<std::string> recipes = {data_dir_ / "xe/dpas.toml", data_dir_ / "xe/mx.toml"};
  recipes.insert(problem.m <= few_rows ? recipes.begin() : recipes.end(),
                 data_dir_ / "xe/small_m.toml");
  recipes.push_back(data_dir_ / "gpu/general.toml");
  return recipes;
}

Plan CompilingDevice::plan(const Problem& problem, const Problem* /*stands_for*/, Plan draft,
                           Facts& facts) {
  accept_draft(draft, facts);
  vet_settings(draft);
  if (declares_dpas(draft) && !target_.has_dpas) {
    throw Unsupported(fmt::format("{} has no DPAS instructions", target_.name));
  }
  // Only our own kernel is known to need it: a user's may compute f64 from narrower parts.
  const bool is_general = draft.kernel == "general";
  const bool is_double = part_format(problem.c.type.element) == Format::f64;
  if (is_double && !target_.has_f64 && is_general) {
    throw Unsupported(fmt::format("{} has no f64 arithmetic", target_.name));
  }
  for (const Launch& launch : draft.launches) {
    refuse_clusters_and_tensor_maps(launch, target_.name);
    vet_launch(launch, target_);
  }
  const std::string sub_group = std::to_string(target_.sub_group);
  std::vector<std::string> compile = {data_dir_ / "xe/compile.sh", ocloc_device_, "{binary}",
                                      "-DSUB_GROUP=" + sub_group,
                                      fmt::format("-DLOCAL_BYTES={}", target_.local_bytes)};
  // Its complex sums spill from 128 registers. The devices that have DPAS can give twice as many.
  if (is_general && info(problem.c.type.element).is_complex() && target_.has_dpas) {
    compile.emplace_back("-cl-intel-256-GRF-per-thread");
  }
  gpu::fill_placeholders(draft, {{"compile", compile},
                                 {"ir", {"kernel.spvasm"}},
                                 {"device", {ocloc_device_}},
                                 {"sub_group", {sub_group}}});
  if (keeps_) {
    ask_for_assembly(draft, compile[0]);
  }
  return draft;
}

void CompilingDevice::inspect(const Plan& plan, Facts& facts) {
  std::vector<Binary> binaries;
  binaries.reserve(plan.jobs.size());
  for (const CompileJob& job : plan.jobs) {
    binaries.push_back(read_binary(job.binary));
  }
  describe(plan, binaries, facts);
}

void CompilingDevice::describe(const Plan& plan, std::span<const Binary> binaries,
                               Facts& facts) const {
  gpu::KernelFigures total;
  for (size_t job = 0; job < binaries.size(); ++job) {
    if (binaries[job].metadata.empty()) {
      return;
    }
    for (const auto& [name, code] : read_code_figures(binaries[job], target_.register_bytes())) {
      total.add(code.figures);
      for (const Launch& launch : plan.launches) {
        // Intel's driver takes an argument of the wrong width without a word.
        if (launch.job == job && launch.entry == name && code.parameter_bytes) {
          gpu::vet_arguments(launch, *code.parameter_bytes);
        }
      }
    }
  }
  total.record(facts);
  if (total.instructions > 0 && total.matrix_instructions == 0 &&
      (declares_dpas(plan) || std::ranges::any_of(binaries, &Binary::asks_for_dpas))) {
    throw std::runtime_error(
        "the binary of this DPAS kernel holds no DPAS instruction: " +
        (target_.has_dpas ? fmt::format("on {} the compiler drops them unless the sub-group size "
                                        "is {}",
                                        target_.name, target_.sub_group)
                          : fmt::format("{} has none", target_.name)));
  }
}

std::string build_flags_of(const Plan& plan) {
  return setting(plan, "build_flags");
}

}  // namespace gemmbench::xe
