// The driver's one device, its properties and its memory, which is the host's.
#include <cstdlib>

#include "backends/xe/emulator/contract.h"
#include "backends/xe/emulator/entry_point.h"
#include "backends/xe/emulator/handles.h"

namespace gemmbench::xe::emulator {
namespace {

/// As on an Arc A770.
constexpr uint64_t plain_allocation_bytes = 4'294'959'104;

void init(ze_init_flags_t /*flags*/) {
  start_opencl();
}

template <class Handle>
void list_the_one(uint32_t* count, Handle** handles) {
  static Handle one;
  *count = 1;
  if (handles != nullptr) {
    *handles = &one;
  }
}

template <class Handle, class Item>
ze_result_t list_none(Handle /*handle*/, uint32_t* count, Item* /*items*/) {
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

void get_devices(ze_driver_handle_t /*driver*/, uint32_t* count, ze_device_handle_t* devices) {
  list_the_one(count, devices);
}

void get_api_version(ze_driver_handle_t /*driver*/, ze_api_version_t* version) {
  *version = ZE_API_VERSION_1_2;
}

void get_properties(ze_device_handle_t /*device*/, ze_device_properties_t* properties) {
  constexpr uint64_t ns_per_s = 1'000'000'000;
  properties->type = ZE_DEVICE_TYPE_GPU;
  properties->vendorId = 0x8086;
  properties->maxMemAllocSize = plain_allocation_bytes;
  properties->timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                                    ? ticks_per_s
                                    : ns_per_s / ticks_per_s;
  properties->timestampValidBits = timestamp_bits + 4;
  properties->kernelTimestampValidBits = timestamp_bits;
  properties->name[device_name.copy(properties->name, device_name.size())] = '\0';
}

void get_queue_groups(ze_device_handle_t /*device*/, uint32_t* count,
                      ze_command_queue_group_properties_t* groups) {
  *count = 1;
  if (groups != nullptr) {
    groups->flags =
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    groups->numQueues = 1;
  }
}

void create_context(ze_driver_handle_t /*driver*/, const ze_context_desc_t* /*desc*/,
                    ze_context_handle_t* context) {
  *context = new _ze_context_handle_t;
}

ze_result_t allocate(ze_context_handle_t /*context*/, const ze_device_mem_alloc_desc_t* desc,
                     size_t size, size_t alignment, ze_device_handle_t /*device*/, void** address) {
  const auto* extension = static_cast<const ze_base_desc_t*>(desc->pNext);
  const bool is_relaxed = extension != nullptr &&
                          extension->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC;
  if (size > plain_allocation_bytes && !is_relaxed) {
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  }
  return posix_memalign(address, std::max(alignment, sizeof(void*)), size) == 0
             ? ZE_RESULT_SUCCESS
             : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

void release(ze_context_handle_t /*context*/, void* address) {
  std::free(address);
}

}  // namespace
}  // namespace gemmbench::xe::emulator

using namespace gemmbench::xe::emulator;

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t /*version*/, ze_global_dditable_t* table) {
  table->pfnInit = entry_point<init>;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t /*version*/, ze_driver_dditable_t* table) {
  table->pfnGet = entry_point<list_the_one<_ze_driver_handle_t>>;
  table->pfnGetApiVersion = entry_point<get_api_version>;
  table->pfnGetProperties = succeed;
  table->pfnGetExtensionProperties = list_none;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t /*version*/, ze_device_dditable_t* table) {
  table->pfnGet = entry_point<get_devices>;
  table->pfnGetProperties = entry_point<get_properties>;
  table->pfnGetComputeProperties = succeed;
  table->pfnGetModuleProperties = succeed;
  table->pfnGetCommandQueueGroupProperties = entry_point<get_queue_groups>;
  table->pfnGetMemoryProperties = list_none;
  table->pfnGetCacheProperties = list_none;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t /*version*/, ze_context_dditable_t* table) {
  table->pfnCreate = entry_point<create_context>;
  table->pfnDestroy = destroy;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t /*version*/, ze_mem_dditable_t* table) {
  table->pfnAllocDevice = entry_point<allocate>;
  table->pfnFree = entry_point<release>;
  return ZE_RESULT_SUCCESS;
}
