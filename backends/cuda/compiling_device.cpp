#include "backends/cuda/compiling_device.h"

#include <fmt/format.h>

#include "backends/cuda/cubin.h"
#include "backends/cuda/toolkit.h"
#include "backends/support/gpu/kernel_figures.h"
#include "harness/gemm/text.h"

namespace gemmbench::cuda {
namespace {

gpu::Placeholders placeholders_for(int capability, const BackendOptions& options) {
  // From Hopper on, the matrix instructions need the architecture's own target.
  const std::string arch = fmt::format("sm_{}{}", capability, capability >= 90 ? "a" : "");
  return {
      {"arch", {arch}},
      {"ir", {"*.ptx"}},
      {"compile",
       {options.module_dir + "/gemmbench-nvrtc", "-arch=" + arch, "-std=c++17", "-o", "{binary}"}},
      {"nvcc",
       {toolkit_program("nvcc"), "-x", "cu", "-cubin", "-arch=" + arch, "-std=c++17", "-keep", "-o",
        "{binary}"}}};
}

void vet_geometry(const Launch& launch) {
  constexpr std::array<int64_t, 3> max_grid = {0x7fffffff, 65535, 65535};
  constexpr std::array<int64_t, 3> max_block = {1024, 1024, 64};
  constexpr int64_t max_shared_bytes = 227 << 10;
  const auto require = [&](bool holds, std::string_view rule, const auto& values) {
    if (!holds) {
      throw Unsupported(
          fmt::format("{} asks for {}; {}", launch.entry, fmt::join(values, "x"), rule));
    }
  };
  for (size_t i = 0; i < 3; ++i) {
    require(launch.grid[i] <= max_grid[i], "a grid is at most 2147483647x65535x65535", launch.grid);
    require(launch.block[i] >= 1 && launch.block[i] <= max_block[i],
            "a block is at most 1024x1024x64", launch.block);
    require(launch.cluster[i] >= 1 && launch.grid[i] % launch.cluster[i] == 0,
            "a cluster must divide the grid", launch.cluster);
  }
  require(launch.block[0] * launch.block[1] * launch.block[2] <= 1024,
          "a block has at most 1024 threads", launch.block);
  require(launch.shared_bytes >= 0 && launch.shared_bytes <= max_shared_bytes,
          "a block has at most 232448 bytes of shared memory", std::array{launch.shared_bytes});
}

const KernelImage& find_kernel(const std::map<std::string, KernelImage>& kernels,
                               const std::string& entry) {
  if (!kernels.contains(entry)) {
    std::vector<std::string> names;
    names.reserve(kernels.size());
    for (const auto& kernel : kernels) {
      names.push_back(kernel.first);
    }
    throw std::runtime_error(unknown_name("entry", entry, names));
  }
  return kernels.at(entry);
}

}  // namespace

CompilingDevice::CompilingDevice(const BackendOptions& options, int capability)
    : data_dir_(options.data_dir), placeholders_(placeholders_for(capability, options)) {}

std::vector<std::string> CompilingDevice::kernels(const Problem& /*problem*/) {
  return {data_dir_ + "/cuda/stream.toml", data_dir_ + "/cuda/wgmma.toml",
          data_dir_ + "/gpu/general.toml"};
}

std::vector<std::string> CompilingDevice::convolution_kernels(const Problem& /*problem*/) {
  return {data_dir_ + "/cuda/direct.toml", data_dir_ + "/cuda/igemm.toml"};
}

Plan CompilingDevice::plan(const Problem& /*problem*/, const Problem* /*stands_for*/, Plan draft,
                           Facts& facts) {
  accept_draft(draft, facts);
  gpu::fill_placeholders(draft, placeholders_);
  std::ranges::for_each(draft.launches, vet_geometry);
  return draft;
}

void CompilingDevice::inspect(const Plan& plan, Facts& facts) {
  gpu::KernelFigures figures;
  for (const Launch& launch : plan.launches) {
    const auto kernels = read_cubin(plan.jobs.at(launch.job).binary);
    if (!kernels) {
      return;
    }
    const KernelImage& kernel = find_kernel(*kernels, launch.entry);
    gpu::vet_arguments(launch, kernel.parameter_bytes);
    figures.add({kernel.instructions, kernel.matrix_instructions, kernel.registers,
                 kernel.stack_words, kernel.shared_bytes + launch.shared_bytes});
  }
  if (!plan.launches.empty()) {
    figures.record(facts);
  }
}

}  // namespace gemmbench::cuda
