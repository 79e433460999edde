// Modules and kernels, from SPIR-V only.
#include <algorithm>

#include "backends/xe/emulator/entry_point.h"
#include "backends/xe/emulator/handles.h"

namespace gemmbench::xe::emulator {
namespace {

ze_result_t create_module(ze_context_handle_t /*context*/, ze_device_handle_t /*device*/,
                          const ze_module_desc_t* desc, ze_module_handle_t* module,
                          ze_module_build_log_handle_t* log) {
  ze_result_t result = ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  std::string text;
  try {
    if (desc->format == ZE_MODULE_FORMAT_IL_SPIRV) {
      *module = new _ze_module_handle_t{
          CpuProgram({reinterpret_cast<const char*>(desc->pInputModule), desc->inputSize})};
      result = ZE_RESULT_SUCCESS;
    }
  } catch (const DriverError& error) {
    result = error.result;
    text = error.what();
  }
  if (log != nullptr) {
    *log = new _ze_module_build_log_handle_t{text};
  }
  return result;
}

void get_log(ze_module_build_log_handle_t log, size_t* size, char* text) {
  if (text != nullptr) {
    std::copy_n(log->text.c_str(), std::min(*size, log->text.size() + 1), text);
  }
  *size = log->text.size() + 1;
}

void get_kernel_names(ze_module_handle_t module, uint32_t* count, const char** names) {
  const std::vector<std::string>& all = module->program.kernel_names();
  for (size_t i = 0; names != nullptr && i < std::min<size_t>(*count, all.size()); ++i) {
    names[i] = all[i].c_str();
  }
  *count = all.size();
}

void create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* desc,
                   ze_kernel_handle_t* kernel) {
  const CpuKernel code(module->program, desc->pKernelName);
  *kernel = new _ze_kernel_handle_t{code, {std::vector<ArgumentValue>(code.argument_count())}};
}

void get_kernel_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t* properties) {
  const auto [x, y, z] = kernel->code.required_group_size();
  properties->numKernelArgs = kernel->code.argument_count();
  properties->requiredGroupSizeX = x;
  properties->requiredGroupSizeY = y;
  properties->requiredGroupSizeZ = z;
}

ze_result_t set_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  constexpr double most_items = 1024;
  const std::array<size_t, 3> size = {x, y, z};
  const std::array<size_t, 3> required = kernel->code.required_group_size();
  const double items = 1.0 * x * y * z;
  if (items == 0 || items > most_items || (required[0] != 0 && size != required)) {
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  }
  kernel->next_run.group_size = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                         const void* value) {
  if (index >= kernel->code.argument_count()) {
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  }
  ArgumentValue& argument = kernel->next_run.arguments[index];
  argument = {size, value == nullptr ? "" : std::string(static_cast<const char*>(value), size)};
  kernel->code.set_argument(index, argument);
  return ZE_RESULT_SUCCESS;
}

}  // namespace
}  // namespace gemmbench::xe::emulator

using namespace gemmbench::xe::emulator;

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t /*version*/, ze_module_dditable_t* table) {
  table->pfnCreate = entry_point<create_module>;
  table->pfnDestroy = destroy;
  table->pfnGetKernelNames = entry_point<get_kernel_names>;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t /*version*/,
                                             ze_module_build_log_dditable_t* table) {
  table->pfnDestroy = destroy;
  table->pfnGetString = entry_point<get_log>;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t /*version*/, ze_kernel_dditable_t* table) {
  table->pfnCreate = entry_point<create_kernel>;
  table->pfnDestroy = destroy;
  table->pfnGetProperties = entry_point<get_kernel_properties>;
  table->pfnSetGroupSize = entry_point<set_group_size>;
  table->pfnSetArgumentValue = entry_point<set_argument>;
  return ZE_RESULT_SUCCESS;
}
