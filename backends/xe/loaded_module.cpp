#include "backends/xe/loaded_module.h"

#include <fmt/format.h>
#include <level_zero/ze_ddi.h>

#include <array>

#include "backends/support/stopwatch.h"
#include "backends/xe/emulator/contract.h"
#include "backends/xe/loader.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {
namespace {

using LogCalls = ze_module_build_log_dditable_t;

/// A loader with several drivers wraps their handles, but forgets to for the log of a build that
/// failed, and then crashes on it. So only the driver's own functions can read that log.
LogCalls drivers_log_calls(const Gpu& gpu) {
  const SharedLibrary driver(
      {gpu.is_emulator ? std::string(emulator::library_name) : intel_driver});
  // Older drivers refuse any version below their own, and newer ones may have a longer table.
  constexpr auto any_version = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 0xffff));
  std::array<LogCalls, 16> table{};
  constexpr const char* name = "zeGetModuleBuildLogProcAddrTable";
  check(driver.require<decltype(zeGetModuleBuildLogProcAddrTable)>(name)(any_version, table.data()),
        name);
  return table[0];
}

/// The log on one line.
std::string take_log(ze_module_build_log_handle_t log, const LogCalls& calls) {
  if (log == nullptr) {
    return "";
  }
  const Owned<ze_module_build_log_handle_t> owner(log, calls.pfnDestroy);
  size_t size = 0;
  check(calls.pfnGetString(log, &size, nullptr), "zeModuleBuildLogGetString");
  std::string text(size + 1, '\0');
  check(calls.pfnGetString(log, &size, text.data()), "zeModuleBuildLogGetString");
  std::vector<std::string> lines = split(text.c_str(), '\n');
  std::erase(lines, "");
  return fmt::format("{}", fmt::join(lines, " | "));
}

std::string shown(const std::string& log) {
  constexpr size_t longest = 2000;
  return log.empty() ? "the build log is empty" : "build log: " + log.substr(0, longest);
}

}  // namespace

LoadedModule::LoadedModule(const Context& context, const Binary& binary, From from,
                           const std::string& build_flags)
    : context_(context) {
  const bool is_native = from == From::native;
  const std::string& bytes = is_native ? binary.native : binary.spirv;
  const std::string flags = fmt::format("-ze-opt-greater-than-4GB-buffer-required {} {}",
                                        binary.build_options, build_flags);
  const ze_module_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
      .format = is_native ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV,
      .inputSize = bytes.size(),
      .pInputModule = reinterpret_cast<const uint8_t*>(bytes.data()),
      .pBuildFlags = is_native ? "" : flags.c_str()};
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const Stopwatch stopwatch;
  const ze_result_t result =
      loader().zeModuleCreate(context.handle(), context.gpu().device, &desc, &module, &log);
  seconds_ = stopwatch.seconds();
  if (result == ZE_RESULT_SUCCESS) {
    module_ = context.own(module, loader().zeModuleDestroy);
    log_ = take_log(log, {loader().zeModuleBuildLogDestroy, loader().zeModuleBuildLogGetString});
  } else {
    log_ = take_log(log, drivers_log_calls(context.gpu()));
  }
  constexpr std::string_view misfit = "the binary was not built for this device and driver";
  check(result, "zeModuleCreate",
        result == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY ? fmt::format("{}; {}", misfit, shown(log_))
                                                        : shown(log_));
  // An archive of binaries for several devices may hold IR that could not be hidden.
  if (is_native && log_.find("recompiled from IR") != std::string::npos) {
    throw std::runtime_error(fmt::format("{}, which compiled it again; {}", misfit, shown(log_)));
  }
}

std::string LoadedModule::contents() const {
  const std::vector<const char*> names =
      XE_LIST(zeModuleGetKernelNames, module_.get(), static_cast<const char*>(nullptr));
  if (names.empty()) {
    return "it holds no kernel, which is how the compiler gives up on one that needs too much "
           "scratch memory";
  }
  return fmt::format("it holds {}", fmt::join(names, ", "));
}

Owned<ze_kernel_handle_t> LoadedModule::kernel(const std::string& name) const {
  const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name.c_str()};
  ze_kernel_handle_t kernel = nullptr;
  const ze_result_t result = loader().zeKernelCreate(module_.get(), &desc, &kernel);
  if (result == ZE_RESULT_ERROR_INVALID_KERNEL_NAME) {
    check(result, "zeKernelCreate",
          fmt::format("the module has no kernel '{}'; {}; {}", name, contents(), shown(log_)));
  }
  check(result, "zeKernelCreate", fmt::format("{}; {}", name, shown(log_)));
  return context_.own(kernel, loader().zeKernelDestroy);
}

Binary LoadedModule::native_binary() const {
  size_t size = 0;
  XE_CALL(zeModuleGetNativeBinary, module_.get(), &size, nullptr);
  std::string bytes(size, '\0');
  XE_CALL(zeModuleGetNativeBinary, module_.get(), &size, reinterpret_cast<uint8_t*>(bytes.data()));
  return Binary(std::move(bytes));
}

}  // namespace gemmbench::xe
