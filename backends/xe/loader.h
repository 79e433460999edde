#pragma once

#include <level_zero/ze_api.h>

#include <vector>

#include "backends/support/shared_library.h"
#include "backends/xe/status.h"

namespace gemmbench::xe {

constexpr const char* intel_driver = "libze_intel_gpu.so.1";

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define XE_SYMBOL(name) decltype(::name)* name = library.require<decltype(::name)>(#name)

/// The calls that we make of the Level Zero loader. All are in its version 1.0.
struct Loader {
  SharedLibrary library{{"libze_loader.so.1"}};

  XE_SYMBOL(zeCommandListAppendBarrier);
  XE_SYMBOL(zeCommandListAppendLaunchKernel);
  XE_SYMBOL(zeCommandListAppendMemoryCopy);
  XE_SYMBOL(zeCommandListAppendMemoryFill);
  XE_SYMBOL(zeCommandListClose);
  XE_SYMBOL(zeCommandListCreate);
  XE_SYMBOL(zeCommandListDestroy);
  XE_SYMBOL(zeCommandListReset);
  XE_SYMBOL(zeCommandQueueCreate);
  XE_SYMBOL(zeCommandQueueDestroy);
  XE_SYMBOL(zeCommandQueueExecuteCommandLists);
  XE_SYMBOL(zeCommandQueueSynchronize);
  XE_SYMBOL(zeContextCreate);
  XE_SYMBOL(zeContextDestroy);
  XE_SYMBOL(zeDeviceGet);
  XE_SYMBOL(zeDeviceGetCacheProperties);
  XE_SYMBOL(zeDeviceGetCommandQueueGroupProperties);
  XE_SYMBOL(zeDeviceGetComputeProperties);
  XE_SYMBOL(zeDeviceGetMemoryProperties);
  XE_SYMBOL(zeDeviceGetModuleProperties);
  XE_SYMBOL(zeDeviceGetProperties);
  XE_SYMBOL(zeDriverGet);
  XE_SYMBOL(zeDriverGetExtensionProperties);
  XE_SYMBOL(zeDriverGetProperties);
  XE_SYMBOL(zeEventCreate);
  XE_SYMBOL(zeEventDestroy);
  XE_SYMBOL(zeEventHostReset);
  XE_SYMBOL(zeEventPoolCreate);
  XE_SYMBOL(zeEventPoolDestroy);
  XE_SYMBOL(zeEventQueryKernelTimestamp);
  XE_SYMBOL(zeInit);
  XE_SYMBOL(zeKernelCreate);
  XE_SYMBOL(zeKernelDestroy);
  XE_SYMBOL(zeKernelGetProperties);
  XE_SYMBOL(zeKernelSetArgumentValue);
  XE_SYMBOL(zeKernelSetGroupSize);
  XE_SYMBOL(zeMemAllocDevice);
  XE_SYMBOL(zeMemFree);
  XE_SYMBOL(zeModuleBuildLogDestroy);
  XE_SYMBOL(zeModuleBuildLogGetString);
  XE_SYMBOL(zeModuleCreate);
  XE_SYMBOL(zeModuleDestroy);
  XE_SYMBOL(zeModuleGetKernelNames);
  XE_SYMBOL(zeModuleGetNativeBinary);
};

#undef XE_SYMBOL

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
