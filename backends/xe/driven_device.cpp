#include "backends/xe/driven_device.h"

#include <fmt/format.h>

#include <map>

#include "backends/support/stopwatch.h"
#include "backends/xe/code_figures.h"
#include "backends/xe/compiling_device.h"
#include "backends/xe/launch_program.h"

namespace gemmbench::xe {
namespace {

using From = LoadedModule::From;

/// A little short of the stage's deadline, so that it is the device's wait that gets reported.
double wait_limit_s(const BackendOptions& options) {
  constexpr double day_s = 24 * 3600;
  return options.timeout_s > 0 ? std::min(0.9 * options.timeout_s, day_s) : day_s;
}

/// Code with 32-bit offsets would wrap around in such an operand, and be wrong without a word.
void require_reach(const Problem& problem, const Binary& binary) {
  const int64_t largest = std::max(
      {data_bytes(problem, Role::a), data_bytes(problem, Role::b), data_bytes(problem, Role::c)});
  if (largest < int64_t{1} << 32 || binary.metadata.empty()) {
    return;
  }
  if (!std::ranges::all_of(read_code_figures(binary, 1),
                           [](const auto& kernel) { return kernel.second.reaches_past_4gb; })) {
    throw Unsupported(
        "an operand is over 4 GiB, and the binary was built without "
        "-cl-intel-greater-than-4GB-buffer-required");
  }
}

/// A device whose buffers and launches go through one Level Zero driver.
class DrivenDevice : public CompilingDevice {
 public:
  DrivenDevice(const BackendOptions& options, const Target& target, const std::string& ocloc_device,
               const Gpu& gpu)
      : CompilingDevice(options, target, ocloc_device), context_(gpu, wait_limit_s(options)) {}

  void* allocate(int64_t bytes) override { return context_.allocate(bytes); }
  void release(void* address) override { context_.release(address); }
  void copy(void* to, const void* from, int64_t bytes, bool /*to_device*/) override {
    context_.copy(to, from, bytes);
  }

 protected:
  Context& context() { return context_; }

  /// Gives Intel's driver each binary of the plan as it is: its native code, if it has any.
  static Modules load_as_given(const Context& driver, const Problem& problem, const Plan& plan) {
    Modules modules;
    for (const CompileJob& job : plan.jobs) {
      const Binary binary = read_binary(job.binary);
      require_reach(problem, binary);
      modules.push_back(std::make_shared<LoadedModule>(
          driver, binary, binary.native.empty() ? From::spirv : From::native,
          build_flags_of(plan)));
    }
    return modules;
  }

  /// Records jit_s and native_load_s. `given` tells one of them, and the other form of each binary
  /// is loaded for the other. That is done once for a set of binaries.
  void record_load_costs(const Context& driver, const Plan& plan, const Modules& given,
                         Facts& facts) {
    const std::string key = key_of(plan);
    if (!load_costs_.contains(key)) {
      load_costs_[key] = measure_load_costs(driver, plan, given);
    }
    std::ranges::copy(load_costs_[key].entries, std::back_inserter(facts.entries));
  }

  static std::string key_of(const Plan& plan) {
    std::string key = build_flags_of(plan);
    for (const CompileJob& job : plan.jobs) {
      key += '\0' + job.binary;
    }
    return key;
  }

 private:
  Facts measure_load_costs(const Context& driver, const Plan& plan, const Modules& given) const {
    std::map<std::string, double> seconds;
    std::vector<Binary> made_by_driver;
    for (size_t i = 0; i < given.size(); ++i) {
      const Binary binary = read_binary(plan.jobs[i].binary);
      if (binary.native.empty()) {
        Binary& made = made_by_driver.emplace_back(given[i]->native_binary());
        made.spirv = binary.spirv;
        seconds["jit_s"] += given[i]->seconds();
        seconds["native_load_s"] += LoadedModule(driver, made, From::native, "").seconds();
        continue;
      }
      seconds["native_load_s"] += given[i]->seconds();
      if (!binary.spirv.empty()) {
        seconds["jit_s"] +=
            LoadedModule(driver, binary, From::spirv, build_flags_of(plan)).seconds();
      }
    }
    Facts facts;
    for (const auto& [name, value] : seconds) {
      facts.number(name, value);
    }
    if (made_by_driver.size() == given.size()) {
      describe(plan, made_by_driver, facts);
    }
    return facts;
  }

  Context context_;
  std::map<std::string, Facts> load_costs_;
};

class HardwareDevice : public DrivenDevice {
 public:
  HardwareDevice(const BackendOptions& options, const Gpu& gpu)
      : DrivenDevice(options, gpu.target, fmt::format("{:#06x}", gpu.pci_id), gpu) {}

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan, Facts& facts) override {
    const Stopwatch stopwatch;
    const Modules modules = load_as_given(context(), problem, plan);
    auto program = std::make_unique<LaunchProgram>(context(), plan, modules);
    // The harness's own figure would include the loading of the other form.
    facts.number("load_s", stopwatch.seconds());
    record_load_costs(context(), plan, modules, facts);
    return program;
  }
};

class EmulatedDevice : public DrivenDevice {
 public:
  EmulatedDevice(const BackendOptions& options, const Target& target, const Gpu& emulator,
                 const std::optional<Gpu>& captured)
      : DrivenDevice(options, target, target.ocloc_name(), emulator) {
    if (captured) {
      captured_.emplace(*captured, wait_limit_s(options));
    }
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    if (captured_) {
      facts.text("driver_version", captured_->gpu().driver_version);
    }
    return DrivenDevice::plan(problem, stands_for, std::move(draft), facts);
  }

  void inspect(const Plan& plan, Facts& facts) override {
    DrivenDevice::inspect(plan, facts);
    if (!is_emulable(plan)) {
      facts.text("mode", std::string(to_string(Mode::compile_only)));
      facts.text("message", "not checked: the emulator runs SPIR-V, and the binary holds none");
    }
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan, Facts& facts) override {
    Loaded& loaded = loaded_[key_of(plan)];
    if (captured_) {
      load_in_capture(problem, plan, loaded.captured, facts);
    }
    if (loaded.emulated.empty()) {
      if (!is_emulable(plan)) {
        // `inspect` has ended the case at this stage, so nothing is launched.
        return std::make_unique<LaunchProgram>(context(), Plan{}, Modules{});
      }
      loaded.emulated = build_for_cpu(plan);
    }
    return std::make_unique<LaunchProgram>(context(), plan, loaded.emulated);
  }

 private:
  /// Kept, since building for the CPU takes a thousand times as long as a small case.
  struct Loaded {
    Modules captured;
    Modules emulated;
  };

  static bool is_emulable(const Plan& plan) {
    return std::ranges::none_of(
        plan.jobs, [](const CompileJob& job) { return read_binary(job.binary).spirv.empty(); });
  }

  /// These times are the real driver's work on this host, and owe nothing to emulation.
  void load_in_capture(const Problem& problem, const Plan& plan, Modules& modules, Facts& facts) {
    if (modules.empty()) {
      modules = load_as_given(*captured_, problem, plan);
    }
    double load_s = 0;
    for (const auto& module : modules) {
      load_s += module->seconds();
    }
    facts.number("load_s", load_s);
    record_load_costs(*captured_, plan, modules, facts);
    const LaunchProgram fits_its_kernels(*captured_, plan, modules);
  }

  Modules build_for_cpu(const Plan& plan) {
    Modules modules;
    for (const CompileJob& job : plan.jobs) {
      const Binary binary = read_binary(job.binary);
      try {
        modules.push_back(std::make_shared<LoadedModule>(context(), binary, From::spirv, ""));
      } catch (const std::runtime_error& error) {
        // Where Intel's compiler has taken the SPIR-V, the fault is the emulator's.
        if (captured_ || !binary.native.empty()) {
          throw Unsupported(fmt::format("the emulator cannot run this kernel: {}", error.what()));
        }
        throw;
      }
    }
    return modules;
  }

  std::optional<Context> captured_;
  std::map<std::string, Loaded> loaded_;
};

}  // namespace

std::unique_ptr<Device> open_hardware(const BackendOptions& options, const Gpu& gpu) {
  return std::make_unique<HardwareDevice>(options, gpu);
}

std::unique_ptr<Device> open_emulated(const BackendOptions& options, const Target& target,
                                      const Gpu& emulator, const std::optional<Gpu>& captured) {
  return std::make_unique<EmulatedDevice>(options, target, emulator, captured);
}

}  // namespace gemmbench::xe
