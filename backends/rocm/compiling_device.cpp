#include "backends/rocm/compiling_device.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "backends/rocm/targets.h"
#include "backends/rocm/toolchain.h"
#include "backends/support/binary_file.h"
#include "backends/support/gpu/kernel_figures.h"
#include "backends/support/gpu/placeholders.h"

namespace gemmbench::rocm {
namespace {

namespace fs = std::filesystem;

void require_launchable(const Launch& launch) {
  constexpr int64_t max_threads = 1024;
  const auto threads = static_cast<double>(launch.block[0]) * launch.block[1] * launch.block[2];
  if (std::ranges::min(launch.block) < 1 || threads > max_threads) {
    throw Unsupported(fmt::format("a workgroup has 1 to {} threads, not {}", max_threads,
                                  fmt::join(launch.block, "x")));
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] > UINT32_MAX / launch.block[axis]) {
      throw Unsupported("HIP takes fewer than 2^32 threads along each side of a grid");
    }
  }
}

bool is_matrix_instruction(const AssemblyLine& line) {
  return std::ranges::any_of(std::array{"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"},
                             [&](const char* family) { return line.text.starts_with(family); });
}

void require_matching(const Launch& launch, const KernelInfo& kernel) {
  std::vector<size_t> parameter_bytes;
  for (const Parameter& parameter : kernel.parameters) {
    if (!parameter.is_hidden()) {
      parameter_bytes.push_back(parameter.bytes);
    }
  }
  gpu::vet_arguments(launch, parameter_bytes);
  if (const int64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
      threads > kernel.max_threads) {
    throw std::runtime_error(fmt::format("{} was compiled for at most {} threads, not {}",
                                         launch.entry, kernel.max_threads, threads));
  }
}

gpu::KernelFigures figures_of(const Launch& launch, const KernelInfo& kernel,
                              const Assembly& assembly) {
  const std::span lines = assembly.lines_of(kernel);
  return {.instructions = std::ssize(lines),
          .matrix_instructions = std::ranges::count_if(lines, is_matrix_instruction),
          .registers = kernel.registers,
          .spills = kernel.spills,
          .local_memory_bytes = kernel.lds_bytes + launch.shared_bytes};
}

}  // namespace

std::vector<std::string> CompilingDevice::kernels(const Problem& problem) {
  const fs::path data = options_.data_dir;
  std::vector<std::string> best_first = {data / "rocm/tiled.toml", data / "gpu/general.toml"};
  // Work for one workgroup takes as long as its launch, so the kernel that compiles once for all
  // layouts is as good as any.
  const bool tiny = std::max(problem.m, problem.n) < 64 && problem.k < 256;
  if (tiny) {
    std::swap(best_first[0], best_first[1]);
  }
  const int64_t rows = problem.c.transposed ? problem.n : problem.m;
  if (rows <= 4) {
    best_first.insert(tiny ? best_first.end() : best_first.begin(), data / "rocm/small_m.toml");
  }
  return best_first;
}

std::vector<std::string> CompilingDevice::convolution_kernels(const Problem& /*problem*/) {
  return {fs::path(options_.data_dir) / "rocm/igemm.toml"};
}

void CompilingDevice::add_compiler(Plan& plan) const {
  const std::vector<std::string> compile = {
      find_clang(), "-x", "hip", "--offload-arch=" + target_, "--offload-device-only",
      "--no-gpu-bundle-output", "-nogpulib", "-nogpuinc", "-O3", "-std=c++20",
      // The one version that ROCm 5 to 7 all load.
      "-mcode-object-version=4",
      // Left to itself, clang names a symbol after the command line, and no two hashes agree.
      "-fuse-cuid=none", "-I" + options_.data_dir + "/gpu", "-I" + options_.data_dir + "/rocm",
      "-o", "{binary}"};
  for (CompileJob& job : plan.jobs) {
    if (job.ir_pattern == "{backend.ir}" && job.ir_command.empty() && !job.command.empty()) {
      job.ir_command = job.command;
      job.ir_command.insert(job.ir_command.end(), {"-S", "-emit-llvm", "-o", "kernel.ll"});
    }
  }
  gpu::fill_placeholders(plan, {{"compile", compile}, {"clang", {find_clang()}}, {"ir", {"*.ll"}}});
}

Plan CompilingDevice::plan(const Problem& /*problem*/, const Problem* /*stands_for*/, Plan draft,
                           Facts& facts) {
  accept_draft(draft, facts);
  for (const Launch& launch : draft.launches) {
    require_launchable(launch);
    refuse_clusters_and_tensor_maps(launch, target_);
  }
  add_compiler(draft);
  return draft;
}

/// Only beside a binary that this run made, never beside a prebuilt one.
void CompilingDevice::keep(const std::string& binary, const std::string& listing) const {
  const fs::path folder = fs::path(binary).parent_path();
  std::error_code ignored;
  if (!options_.keep_dir.empty() &&
      fs::equivalent(folder.parent_path(), options_.keep_dir, ignored)) {
    fs::copy_file(binary, folder / "kernel.hsaco", ignored);
    if (!listing.empty() && !fs::exists(folder / "kernel.s")) {
      std::ofstream(folder / "kernel.s") << listing;
    }
  }
}

CompilingDevice::Binary CompilingDevice::read(const std::string& file) const {
  Binary binary{CodeObject(read_whole_file(file), target_)};
  if (binary.code.target != target_ && !binary.code.target.ends_with("-generic")) {
    throw std::runtime_error(
        fmt::format("the binary is for {}, not {}", binary.code.target, target_));
  }
  try {
    binary.assembly = disassemble(binary.code);
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the compiler's figures remain
  }
  keep(file, binary.assembly.listing);
  return binary;
}

void CompilingDevice::inspect(const Plan& plan, Facts& facts) {
  std::vector<Binary> binaries;
  binaries.reserve(plan.jobs.size());
  for (const CompileJob& job : plan.jobs) {
    binaries.push_back(read(job.binary));
  }
  gpu::KernelFigures figures;
  int64_t scratch_bytes = 0;
  for (const Launch& launch : plan.launches) {
    const Binary& binary = binaries.at(launch.job);
    const KernelInfo& kernel = binary.code.kernel(launch.entry);
    require_matching(launch, kernel);
    figures.add(figures_of(launch, kernel, binary.assembly));
    scratch_bytes = std::max(scratch_bytes, kernel.scratch_bytes);
  }
  if (plan.launches.empty()) {
    return;
  }
  figures.record(facts);
  facts.number("scratch_bytes", static_cast<double>(scratch_bytes));
  const Target* known = find_target(target_);
  if (known != nullptr && figures.local_memory_bytes > known->lds_bytes) {
    throw Unsupported(fmt::format("it needs {:g} KiB of LDS; {} has {}",
                                  static_cast<double>(figures.local_memory_bytes) / 1024, target_,
                                  known->lds_bytes / 1024));
  }
}

}  // namespace gemmbench::rocm
