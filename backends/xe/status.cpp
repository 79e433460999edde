#include "backends/xe/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/gemm/errors.h"

namespace gemmbench::xe {
namespace {

struct Code {
  uint32_t value;
  std::string_view name;
};

constexpr auto codes = std::to_array<Code>({
    {0x00000000, "SUCCESS"},
    {0x00000001, "NOT_READY"},
    {0x70000001, "ERROR_DEVICE_LOST"},
    {0x70000002, "ERROR_OUT_OF_HOST_MEMORY"},
    {0x70000003, "ERROR_OUT_OF_DEVICE_MEMORY"},
    {0x70000004, "ERROR_MODULE_BUILD_FAILURE"},
    {0x70000005, "ERROR_MODULE_LINK_FAILURE"},
    {0x70000006, "ERROR_DEVICE_REQUIRES_RESET"},
    {0x70000007, "ERROR_DEVICE_IN_LOW_POWER_STATE"},
    {0x70010000, "ERROR_INSUFFICIENT_PERMISSIONS"},
    {0x70010001, "ERROR_NOT_AVAILABLE"},
    {0x70020000, "ERROR_DEPENDENCY_UNAVAILABLE"},
    {0x70020001, "WARNING_DROPPED_DATA"},
    {0x78000001, "ERROR_UNINITIALIZED"},
    {0x78000002, "ERROR_UNSUPPORTED_VERSION"},
    {0x78000003, "ERROR_UNSUPPORTED_FEATURE"},
    {0x78000004, "ERROR_INVALID_ARGUMENT"},
    {0x78000005, "ERROR_INVALID_NULL_HANDLE"},
    {0x78000006, "ERROR_HANDLE_OBJECT_IN_USE"},
    {0x78000007, "ERROR_INVALID_NULL_POINTER"},
    {0x78000008, "ERROR_INVALID_SIZE"},
    {0x78000009, "ERROR_UNSUPPORTED_SIZE"},
    {0x7800000a, "ERROR_UNSUPPORTED_ALIGNMENT"},
    {0x7800000b, "ERROR_INVALID_SYNCHRONIZATION_OBJECT"},
    {0x7800000c, "ERROR_INVALID_ENUMERATION"},
    {0x7800000d, "ERROR_UNSUPPORTED_ENUMERATION"},
    {0x7800000e, "ERROR_UNSUPPORTED_IMAGE_FORMAT"},
    {0x7800000f, "ERROR_INVALID_NATIVE_BINARY"},
    {0x78000010, "ERROR_INVALID_GLOBAL_NAME"},
    {0x78000011, "ERROR_INVALID_KERNEL_NAME"},
    {0x78000012, "ERROR_INVALID_FUNCTION_NAME"},
    {0x78000013, "ERROR_INVALID_GROUP_SIZE_DIMENSION"},
    {0x78000014, "ERROR_INVALID_GLOBAL_WIDTH_DIMENSION"},
    {0x78000015, "ERROR_INVALID_KERNEL_ARGUMENT_INDEX"},
    {0x78000016, "ERROR_INVALID_KERNEL_ARGUMENT_SIZE"},
    {0x78000017, "ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE"},
    {0x78000018, "ERROR_INVALID_MODULE_UNLINKED"},
    {0x78000019, "ERROR_INVALID_COMMAND_LIST_TYPE"},
    {0x7800001a, "ERROR_OVERLAPPING_REGIONS"},
    {0x7800001b, "WARNING_ACTION_REQUIRED"},
    {0x7800001c, "ERROR_INVALID_KERNEL_HANDLE"},
    {0x7800001d, "EXT_RTAS_BUILD_RETRY"},
    {0x7800001e, "EXT_RTAS_BUILD_DEFERRED"},
    {0x7800001f, "EXT_ERROR_OPERANDS_INCOMPATIBLE"},
    {0x78000020, "ERROR_SURVIVABILITY_MODE_DETECTED"},
    {0x78000021, "ERROR_ADDRESS_NOT_FOUND"},
    {0x78000022, "QUERY_TRUE"},
    {0x78000023, "QUERY_FALSE"},
    {0x78000024, "ERROR_INVALID_GRAPH"},
    {0x78000025, "ERROR_GRAPH_CAPTURE_UNSUPPORTED"},
    {0x78000026, "ERROR_GRAPH_CAPTURE_INVALIDATED"},
    {0x78000027, "ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT"},
    {0x78000028, "ERROR_COMMAND_LIST_NOT_CAPTURING"},
    {0x78000029, "ERROR_GRAPH_UNJOINED_FORKS"},
    {0x7800002a, "ERROR_GRAPH_INTERNAL_EVENT"},
    {0x7ff00001, "EXP_ERROR_DEVICE_IS_NOT_VERTEX"},
    {0x7ff00002, "EXP_ERROR_VERTEX_IS_NOT_DEVICE"},
    {0x7ff00003, "EXP_ERROR_REMOTE_DEVICE"},
    {0x7ff00004, "EXP_ERROR_OPERANDS_INCOMPATIBLE"},
    {0x7ff00005, "EXP_RTAS_BUILD_RETRY"},
    {0x7ff00006, "EXP_RTAS_BUILD_DEFERRED"},
    {0x7ffffffe, "ERROR_UNKNOWN"},
});

}  // namespace

std::string to_string(ze_result_t result) {
  const auto value = static_cast<uint32_t>(result);
  const auto* found = std::ranges::find(codes, value, &Code::value);
  return found == codes.end() ? fmt::format("an unknown Level Zero result ({:#x})", value)
                              : fmt::format("ZE_RESULT_{} ({:#x})", found->name, value);
}

void check(ze_result_t result, std::string_view call, std::string_view detail) {
  if (result == ZE_RESULT_SUCCESS) {
    return;
  }
  const std::string message =
      fmt::format("{}: {}{}{}", call, to_string(result), detail.empty() ? "" : ": ", detail);
  if (result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
      result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE) {
    throw OutOfMemory(message);
  }
  throw std::runtime_error(message);
}

}  // namespace gemmbench::xe
