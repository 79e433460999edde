#pragma once

#include <level_zero/ze_api.h>

#include <vector>

#include "backends/support/shared_library.h"
#include "backends/xe/status.h"

namespace gemmbench::xe {

constexpr const char* intel_driver = "libze_intel_gpu.so.1";

/// The calls that we make of the Level Zero loader. All are in its version 1.0.
struct Loader {
  SharedLibrary library{{"libze_loader.so.1"}};

  GEMMBENCH_SYMBOL(zeCommandListAppendBarrier);
  GEMMBENCH_SYMBOL(zeCommandListAppendLaunchKernel);
  GEMMBENCH_SYMBOL(zeCommandListAppendMemoryCopy);
  GEMMBENCH_SYMBOL(zeCommandListAppendMemoryFill);
  GEMMBENCH_SYMBOL(zeCommandListClose);
  GEMMBENCH_SYMBOL(zeCommandListCreate);
  GEMMBENCH_SYMBOL(zeCommandListDestroy);
  GEMMBENCH_SYMBOL(zeCommandListReset);
  GEMMBENCH_SYMBOL(zeCommandQueueCreate);
  GEMMBENCH_SYMBOL(zeCommandQueueDestroy);
  GEMMBENCH_SYMBOL(zeCommandQueueExecuteCommandLists);
  GEMMBENCH_SYMBOL(zeCommandQueueSynchronize);
  GEMMBENCH_SYMBOL(zeContextCreate);
  GEMMBENCH_SYMBOL(zeContextDestroy);
  GEMMBENCH_SYMBOL(zeDeviceGet);
  GEMMBENCH_SYMBOL(zeDeviceGetCacheProperties);
  GEMMBENCH_SYMBOL(zeDeviceGetCommandQueueGroupProperties);
  GEMMBENCH_SYMBOL(zeDeviceGetComputeProperties);
  GEMMBENCH_SYMBOL(zeDeviceGetMemoryProperties);
  GEMMBENCH_SYMBOL(zeDeviceGetModuleProperties);
  GEMMBENCH_SYMBOL(zeDeviceGetProperties);
  GEMMBENCH_SYMBOL(zeDriverGet);
  GEMMBENCH_SYMBOL(zeDriverGetExtensionProperties);
  GEMMBENCH_SYMBOL(zeDriverGetProperties);
  GEMMBENCH_SYMBOL(zeEventCreate);
  GEMMBENCH_SYMBOL(zeEventDestroy);
  GEMMBENCH_SYMBOL(zeEventHostReset);
  GEMMBENCH_SYMBOL(zeEventPoolCreate);
  GEMMBENCH_SYMBOL(zeEventPoolDestroy);
  GEMMBENCH_SYMBOL(zeEventQueryKernelTimestamp);
  GEMMBENCH_SYMBOL(zeInit);
  GEMMBENCH_SYMBOL(zeKernelCreate);
  GEMMBENCH_SYMBOL(zeKernelDestroy);
  GEMMBENCH_SYMBOL(zeKernelGetProperties);
  GEMMBENCH_SYMBOL(zeKernelSetArgumentValue);
  GEMMBENCH_SYMBOL(zeKernelSetGroupSize);
  GEMMBENCH_SYMBOL(zeMemAllocDevice);
  GEMMBENCH_SYMBOL(zeMemFree);
  GEMMBENCH_SYMBOL(zeModuleBuildLogDestroy);
  GEMMBENCH_SYMBOL(zeModuleBuildLogGetString);
  GEMMBENCH_SYMBOL(zeModuleCreate);
  GEMMBENCH_SYMBOL(zeModuleDestroy);
  GEMMBENCH_SYMBOL(zeModuleGetKernelNames);
  GEMMBENCH_SYMBOL(zeModuleGetNativeBinary);
};

/// Opens the loader on first use, or throws a runtime_error that says why it cannot.
const Loader& loader();

/// Makes a call, and throws if it fails.
#define XE_CALL(name, ...) \
  ::gemmbench::xe::check(::gemmbench::xe::loader().name(__VA_ARGS__), #name)

/// All items of a query that first gives their count. Each starts as `blank`.
template <class Item, class Query>
std::vector<Item> enumerate(const Item& blank, Query query) {
  uint32_t count = 0;
  query(&count, nullptr);
  std::vector<Item> items(count, blank);
  if (count > 0) {
    query(&count, items.data());
  }
  return items;
}

/// The same, for a call that takes a handle first.
#define XE_LIST(name, handle, ...) \
  ::gemmbench::xe::enumerate(      \
      __VA_ARGS__, [&](uint32_t* count, auto items) { XE_CALL(name, handle, count, items); })

/// Starts the GPU drivers. Throws if there is none.
std::vector<ze_driver_handle_t> start_drivers();

}  // namespace gemmbench::xe
