#include "backends/xe/emulation.h"

#include <fmt/format.h>

#include "backends/xe/emulator/contract.h"
#include "backends/xe/loader.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {
namespace {

namespace fs = std::filesystem;

/// A few hundredths of a second for each launch.
constexpr double emulation_flops = 1.5e8;

/// A conda environment; tools/packages/backend-xe makes the default one.
fs::path runtime_prefix() {
  const fs::path chosen = environment_variable("GEMMBENCH_XE_CPU_RUNTIME");
  if (!chosen.empty()) {
    return fs::absolute(chosen);
  }
  const fs::path data = environment_variable("XDG_DATA_HOME");
  return (data.is_absolute() ? data : fs::path(environment_variable("HOME")) / ".local/share") /
         "gemmbench/xe-cpu-runtime";
}

bool can_open(const char* library) {
  try {
    const SharedLibrary opened({library});
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::string find_problem(const fs::path& runtime) {
  if (!can_open("libze_loader.so.1")) {
    return "needs the Level Zero loader (Debian: libze1)";
  }
  if (std::error_code absent; !fs::exists(runtime, absent)) {
    return fmt::format(
        "needs Intel's OpenCL runtime for CPUs: micromamba create -p {} -c conda-forge "
        "intel-opencl-rt (GEMMBENCH_XE_CPU_RUNTIME names another place)",
        shell_quote(runtime_prefix().string()));
  }
  return "";
}

std::vector<std::string> capture_environment(const Target& target) {
  // Receiver 1 writes commands to a file. The other modes connect to a simulator.
  return {"NEOReadDebugKeys=1", "SetCommandStreamReceiver=1", "AUBDumpCaptureFileName=/dev/null",
          "ProductFamilyOverride=" + target.capture_product,
          "HardwareInfoOverride=" + target.capture_units, "NEO_CACHE_PERSISTENT=0",
          // Older compilers would make a format in which we cannot look for DPAS.
          "IGC_EnableZEBinary=1"};
}

}  // namespace

DeviceInfo describe_emulated(const BackendOptions& options, const Target& target) {
  const fs::path libraries = runtime_prefix() / "lib";
  const fs::path runtime = libraries / "intel-ocl-cpu/libintelocl.so";
  const bool captures = !target.capture_product.empty() &&
                        environment_variable("GEMMBENCH_XE_CAPTURE") != "0" &&
                        can_open(intel_driver);
  const std::string inherited = environment_variable("LD_LIBRARY_PATH");
  DeviceInfo device{
      .id = "emulated",
      .name = captures ? "SPIR-V on the CPU, loaded by Intel's driver" : "SPIR-V on the CPU",
      .target = target.name,
      .mode = Mode::emulated,
      .problem = find_problem(runtime),
      // The runtime needs the C++ library that came with it.
      .environment = {fmt::format("LD_LIBRARY_PATH={}/xe:{}{}{}", options.module_dir,
                                  libraries.string(), inherited.empty() ? "" : ":", inherited),
                      fmt::format("ZE_ENABLE_ALT_DRIVERS={}{}{}", emulator::library_name,
                                  captures ? "," : "", captures ? intel_driver : ""),
                      "ZE_ENABLE_VALIDATION_LAYER=1", "ZE_ENABLE_PARAMETER_VALIDATION=1",
                      "ZE_ENABLE_HANDLE_LIFETIME=1", "ZE_AFFINITY_MASK=",
                      fmt::format("{}={}", emulator::runtime_variable, runtime.string()),
                      fmt::format("{}={}/xe/builtins.cl", emulator::builtins_variable,
                                  options.data_dir),
                      fmt::format("DPCPP_CPU_NUM_CUS={}", options.threads)},
      .emulation_flops = emulation_flops};
  if (captures) {
    std::ranges::copy(capture_environment(target), std::back_inserter(device.environment));
  }
  return device;
}

}  // namespace gemmbench::xe
