#include "backends/cuda/cuda_backend.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "backends/cuda/cubin.h"
#include "backends/cuda/cublaslt_kernel.h"
#include "backends/cuda/cuda_runtime.h"
#include "backends/cuda/cudnn_kernel.h"
#include "backends/support/gpu/compile_only_device.h"
#include "backends/support/gpu/kernel_figures.h"
#include "backends/support/gpu/placeholders.h"
#include "backends/support/gpu/plan_program.h"
#include "harness/gemm/text.h"

namespace gemmbench::cuda {
namespace {

constexpr const char* no_device = "none";
constexpr int default_capability = 90;

/// 90 for "sm_90" or "sm_90a"; 0 for anything else.
int capability_of(const std::string& target) {
  int capability = 0;
  std::istringstream(target.substr(target.find('_') + 1)) >> capability;
  const std::string plain = fmt::format("sm_{}", capability);
  return to_lower(target) == plain || to_lower(target) == plain + "a" ? capability : 0;
}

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

/// Plans and inspects recipes, which needs no GPU.
class CompilingDevice : public gpu::CompileOnlyDevice {
 public:
  CompilingDevice(const BackendOptions& options, int capability)
      : data_dir_(options.data_dir), placeholders_(placeholders_for(capability, options)) {}

  std::vector<std::string> kernels(const Problem& /*problem*/) override {
    return {data_dir_ + "/cuda/stream.toml", data_dir_ + "/cuda/wgmma.toml",
            data_dir_ + "/gpu/general.toml"};
  }

  std::vector<std::string> convolution_kernels(const Problem& /*problem*/) override {
    return {data_dir_ + "/cuda/igemm.toml"};
  }

  Plan plan(const Problem& /*problem*/, const Problem* /*stands_for*/, Plan draft,
            Facts& facts) override {
    accept_draft(draft, facts);
    gpu::fill_placeholders(draft, placeholders_);
    std::ranges::for_each(draft.launches, vet_geometry);
    return draft;
  }

  void inspect(const Plan& plan, Facts& facts) override {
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

 private:
  std::string data_dir_;
  gpu::Placeholders placeholders_;
};

class GpuDevice : public CompilingDevice {
 public:
  GpuDevice(const BackendOptions& options, int index, int capability)
      : CompilingDevice(options, capability),
        runtime_(index),
        timer_(runtime_, options.timeout_s),
        cublaslt_(timer_, runtime_.stream(), capability) {}

  std::vector<std::string> kernels(const Problem& problem) override {
    std::vector<std::string> names = cublaslt_.names(problem);
    std::ranges::move(CompilingDevice::kernels(problem), std::back_inserter(names));
    return names;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (!is_library(draft)) {
      return CompilingDevice::plan(problem, stands_for, std::move(draft), facts);
    }
    cublaslt_.plan(problem, draft, facts);
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    if (is_library(plan)) {
      return cublaslt_.load(problem, plan);
    }
    return std::make_unique<gpu::PlanProgram>(timer_, plan);
  }

  void* allocate(int64_t bytes) override { return runtime_.allocate(bytes); }
  void release(void* address) override { runtime_.release(address); }
  void copy(void* to, const void* from, int64_t bytes, bool to_device) override {
    runtime_.copy(to, from, bytes, to_device);
  }

 protected:
  gpu::LaunchTimer& timer() { return timer_; }
  CUstream stream() const { return runtime_.stream(); }

 private:
  static bool is_library(const Plan& plan) {
    return plan.jobs.empty() && plan.kernel.starts_with("cublaslt[");
  }

  CudaRuntime runtime_;
  gpu::LaunchTimer timer_;
  CublasLtKernel cublaslt_;
};

#ifdef GEMMBENCH_HAS_CUDNN
class CudnnDevice : public GpuDevice {
 public:
  CudnnDevice(const BackendOptions& options, int index, int capability)
      : GpuDevice(options, index, capability), cudnn_(timer(), stream(), capability) {}

  std::vector<std::string> convolution_kernels(const Problem& problem) override {
    std::vector<std::string> names = GpuDevice::convolution_kernels(problem);
    std::ranges::move(cudnn_.names(problem), std::back_inserter(names));
    return names;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (!is_cudnn(draft)) {
      return GpuDevice::plan(problem, stands_for, std::move(draft), facts);
    }
    cudnn_.plan(problem, draft, facts);
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan, Facts& facts) override {
    return is_cudnn(plan) ? cudnn_.load(problem, plan) : GpuDevice::load(problem, plan, facts);
  }

 private:
  static bool is_cudnn(const Plan& plan) {
    return plan.jobs.empty() && plan.kernel.starts_with("cudnn[");
  }

  CudnnKernel cudnn_;
};
using FullDevice = CudnnDevice;
#else
using FullDevice = GpuDevice;
#endif

DeviceInfo describe_gpu(const Driver& driver, int index) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  size_t memory_bytes = 0;
  int version = 0;
  for (const CUresult result :
       {driver.cuDeviceGet(&device, index),
        driver.cuDeviceGetName(name.data(), name.size(), device),
        driver.cuDeviceTotalMem(&memory_bytes, device), driver.cuDriverGetVersion(&version)}) {
    driver.check(result, "asking about the GPU");
  }
  return {.id = std::to_string(index),
          .name = name.data(),
          .target = fmt::format(
              "sm_{}{}", driver.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
              driver.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          .driver_version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
          .memory_bytes = static_cast<int64_t>(memory_bytes),
          .cache_bytes = driver.attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .compute_units = driver.attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
}

bool has_nvidia_display_device() {
  const auto first_word = [](const std::filesystem::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code no_bus;
  return std::ranges::any_of(std::filesystem::directory_iterator("/sys/bus/pci/devices", no_bus),
                             [&](const std::filesystem::path& device) {
                               return first_word(device / "vendor") == "0x10de" &&
                                      first_word(device / "class").starts_with("0x03");
                             });
}

std::vector<DeviceInfo> find_gpus() {
  try {
    const Driver driver;
    int count = 0;
    driver.check(driver.cuDeviceGetCount(&count), "counting GPUs");
    std::vector<DeviceInfo> gpus(count);
    for (int i = 0; i < count; ++i) {
      gpus[i] = describe_gpu(driver, i);
    }
    return gpus;
  } catch (const std::runtime_error& error) {
    if (!has_nvidia_display_device()) {
      return {};
    }
    return {
        {.id = "0",
         .name = "NVIDIA GPU",
         .problem = fmt::format("{}. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or only compile "
                                "with --device none",
                                error.what())}};
  }
}

class CudaBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    std::vector<DeviceInfo> all = find_gpus();
    int capability = capability_of(options.target);
    for (DeviceInfo& gpu : all) {
      if (capability == 0) {
        capability = capability_of(gpu.target);
      }
      if (!options.target.empty() && gpu.problem.empty() &&
          capability_of(options.target) != capability_of(gpu.target)) {
        gpu.problem = fmt::format("it is {}; to compile for {}, add --device none", gpu.target,
                                  options.target);
      }
    }
    const bool known = options.target.empty() || capability_of(options.target) > 0;
    all.push_back(
        {.id = no_device,
         .name = no_device,
         .target = fmt::format("sm_{}", capability > 0 ? capability : default_capability),
         .mode = Mode::compile_only,
         .problem = known ? "" : fmt::format("a target is like sm_90, not '{}'", options.target)});
    return all;
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override {
    const std::vector<DeviceInfo> all = devices(options);
    const auto found = std::ranges::find(all, id, &DeviceInfo::id);
    if (found == all.end()) {
      throw InputError(fmt::format("there is no cuda device '{}'", id));
    }
    if (id == no_device) {
      return std::make_unique<CompilingDevice>(options, capability_of(found->target));
    }
    return std::make_unique<FullDevice>(options, static_cast<int>(found - all.begin()),
                                        capability_of(found->target));
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace gemmbench::cuda
