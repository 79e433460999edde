#include "backends/xe/context.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/xe/loader.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {

Context::Context(Gpu gpu, double timeout_s) : gpu_(std::move(gpu)), timeout_s_(timeout_s) {
  const ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  XE_CALL(zeContextCreate, gpu_.driver, &context_desc, &context);
  context_ = own(context, loader().zeContextDestroy);

  // A synchronous queue would wait inside the driver, without a limit.
  const ze_command_queue_desc_t queue_desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = gpu_.compute_queue_group,
                                           .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_queue_handle_t queue = nullptr;
  XE_CALL(zeCommandQueueCreate, context, gpu_.device, &queue_desc, &queue);
  queue_ = own(queue, loader().zeCommandQueueDestroy);

  const ze_command_list_desc_t list_desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                         .commandQueueGroupOrdinal = gpu_.compute_queue_group};
  ze_command_list_handle_t list = nullptr;
  XE_CALL(zeCommandListCreate, context, gpu_.device, &list_desc, &list);
  list_ = own(list, loader().zeCommandListDestroy);
}

void* Context::allocate(int64_t bytes) {
  constexpr size_t alignment = 256;
  const auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const ze_device_mem_alloc_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
      .pNext = size > gpu_.plain_allocation_bytes ? &relaxed : nullptr};
  void* address = nullptr;
  check(loader().zeMemAllocDevice(handle(), &desc, size, alignment, gpu_.device, &address),
        "zeMemAllocDevice", format_bytes(static_cast<double>(size)));
  return address;
}

void Context::release(void* address) {
  if (!hung_) {
    loader().zeMemFree(handle(), address);
  }
}

void Context::copy(void* to, const void* from, int64_t bytes) {
  // The driver pins the host's pages for a copy, and those count as one plain allocation.
  constexpr int64_t most = 1 << 30;
  for (int64_t done = 0; done < bytes; done += most) {
    run([&](ze_command_list_handle_t list) {
      XE_CALL(zeCommandListAppendMemoryCopy, list, static_cast<std::byte*>(to) + done,
              static_cast<const std::byte*>(from) + done, std::min(most, bytes - done), nullptr, 0,
              nullptr);
    });
  }
}

void Context::run(const std::function<void(ze_command_list_handle_t)>& record) {
  if (hung_) {
    throw TimedOut("the device has not finished its earlier work");
  }
  ze_command_list_handle_t list = list_.get();
  // The list is left empty even after an error, so that it never refers to what has been freed.
  const Owned<ze_command_list_handle_t> reset_afterwards = own(list, loader().zeCommandListReset);
  record(list);
  XE_CALL(zeCommandListClose, list);
  XE_CALL(zeCommandQueueExecuteCommandLists, queue_.get(), 1, &list, nullptr);
  const ze_result_t result =
      loader().zeCommandQueueSynchronize(queue_.get(), static_cast<uint64_t>(timeout_s_ * 1e9));
  if (result == ZE_RESULT_NOT_READY) {
    hung_ = true;
    throw TimedOut(
        fmt::format("the device did not finish in {} (--timeout)", format_seconds(timeout_s_)));
  }
  check(result, "zeCommandQueueSynchronize");
}

}  // namespace gemmbench::xe
