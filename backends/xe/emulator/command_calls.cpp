// Command lists, the queue and events. They are as awkward as the specification allows: commands
// between two barriers run last first, and the counter wraps during the first that is timed.
#include <algorithm>
#include <cstring>

#include "backends/support/stopwatch.h"
#include "backends/xe/emulator/entry_point.h"
#include "backends/xe/emulator/handles.h"

namespace gemmbench::xe::emulator {
namespace {

uint64_t read_counter() {
  static const Stopwatch since_first_read;
  constexpr uint64_t turn = uint64_t{1} << timestamp_bits;
  constexpr uint64_t ticks_before_wrap = 12;
  const auto ticks = static_cast<uint64_t>(since_first_read.seconds() * ticks_per_s);
  return (turn - ticks_before_wrap + ticks) % turn;
}

void append(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
            const std::function<void()>& command) {
  if (list->is_closed) {
    throw DriverError(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is closed");
  }
  if (wait_count > 0) {
    list->phases.emplace_back();
  }
  if (signal == nullptr) {
    list->phases.back().push_back(command);
    return;
  }
  list->phases.back().emplace_back([=] {
    if (signal->ticks) {
      throw DriverError(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "an event was not reset");
    }
    const uint64_t start = read_counter();
    command();
    signal->ticks = {start, read_counter()};
  });
}

void append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                    uint32_t /*wait_count*/, ze_event_handle_t* /*waits*/) {
  list->phases.emplace_back();
  append(list, signal, 0, [] {});
}

void append_copy(ze_command_list_handle_t list, void* to, const void* from, size_t size,
                 ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t* /*waits*/) {
  append(list, signal, wait_count, [=] { std::memcpy(to, from, size); });
}

void append_fill(ze_command_list_handle_t list, void* to, const void* pattern, size_t pattern_size,
                 size_t size, ze_event_handle_t signal, uint32_t wait_count,
                 ze_event_handle_t* /*waits*/) {
  if (pattern_size != 1) {
    throw DriverError(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a fill's pattern is one byte");
  }
  const int byte = *static_cast<const unsigned char*>(pattern);
  append(list, signal, wait_count, [=] { std::memset(to, byte, size); });
}

void append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                   const ze_group_count_t* grid, ze_event_handle_t signal, uint32_t wait_count,
                   ze_event_handle_t* /*waits*/) {
  kernel->next_run.groups = {grid->groupCountX, grid->groupCountY, grid->groupCountZ};
  append(list, signal, wait_count, [as_now = *kernel] { as_now.code.run(as_now.next_run); });
}

void close_list(ze_command_list_handle_t list) {
  list->is_closed = true;
}

template <class Handle>
ze_result_t reset(Handle* handle) {
  *handle = {};
  return ZE_RESULT_SUCCESS;
}

template <class Desc, class Handle>
ze_result_t create(ze_context_handle_t /*context*/, ze_device_handle_t /*device*/,
                   const Desc* /*desc*/, Handle** handle) {
  *handle = new Handle;
  return ZE_RESULT_SUCCESS;
}

void execute(ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t* lists,
             ze_fence_handle_t /*fence*/) {
  if (count != 1 || !lists[0]->is_closed || queue->work.valid()) {
    throw DriverError(ZE_RESULT_ERROR_INVALID_ARGUMENT, "an idle queue takes one closed list");
  }
  queue->work = std::async(std::launch::async, [list = lists[0]] {
    for (const auto& phase : list->phases) {
      std::for_each(phase.rbegin(), phase.rend(), [](const auto& command) { command(); });
    }
  });
}

ze_result_t synchronize(ze_command_queue_handle_t queue, uint64_t timeout_ns) {
  if (timeout_ns == UINT64_MAX) {
    throw DriverError(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a wait must have a limit");
  }
  if (queue->work.valid()) {
    if (queue->work.wait_for(std::chrono::nanoseconds(timeout_ns)) != std::future_status::ready) {
      return ZE_RESULT_NOT_READY;
    }
    queue->work.get();
  }
  return ZE_RESULT_SUCCESS;
}

void create_pool(ze_context_handle_t /*context*/, const ze_event_pool_desc_t* /*desc*/,
                 uint32_t /*device_count*/, ze_device_handle_t* /*devices*/,
                 ze_event_pool_handle_t* pool) {
  *pool = new _ze_event_pool_handle_t;
}

void create_event(ze_event_pool_handle_t /*pool*/, const ze_event_desc_t* /*desc*/,
                  ze_event_handle_t* event) {
  *event = new _ze_event_handle_t;
}

ze_result_t query_timestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t* result) {
  if (!event->ticks) {
    return ZE_RESULT_NOT_READY;
  }
  *result = {*event->ticks, *event->ticks};
  return ZE_RESULT_SUCCESS;
}

}  // namespace
}  // namespace gemmbench::xe::emulator

using namespace gemmbench::xe::emulator;

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t /*version*/,
                                          ze_command_list_dditable_t* table) {
  table->pfnCreate = create;
  table->pfnDestroy = destroy;
  table->pfnClose = entry_point<close_list>;
  table->pfnReset = reset;
  table->pfnAppendBarrier = entry_point<append_barrier>;
  table->pfnAppendMemoryCopy = entry_point<append_copy>;
  table->pfnAppendMemoryFill = entry_point<append_fill>;
  table->pfnAppendLaunchKernel = entry_point<append_launch>;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t /*version*/,
                                           ze_command_queue_dditable_t* table) {
  table->pfnCreate = create;
  table->pfnDestroy = destroy;
  table->pfnExecuteCommandLists = entry_point<execute>;
  table->pfnSynchronize = entry_point<synchronize>;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t /*version*/,
                                        ze_event_pool_dditable_t* table) {
  table->pfnCreate = entry_point<create_pool>;
  table->pfnDestroy = destroy;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t /*version*/, ze_event_dditable_t* table) {
  table->pfnCreate = entry_point<create_event>;
  table->pfnDestroy = destroy;
  table->pfnHostReset = reset;
  table->pfnQueryKernelTimestamp = entry_point<query_timestamp>;
  return ZE_RESULT_SUCCESS;
}
