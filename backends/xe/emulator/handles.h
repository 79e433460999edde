#pragma once

#include <level_zero/ze_api.h>

#include <functional>
#include <future>
#include <optional>

#include "backends/xe/emulator/opencl.h"

namespace gemmbench::xe::emulator {

/// The counter of a PVC: it wraps every six minutes.
constexpr uint64_t ticks_per_s = 12'000'000;
constexpr uint32_t timestamp_bits = 32;

}  // namespace gemmbench::xe::emulator

// Level Zero declares these, and leaves it to each driver to say what they hold.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct _ze_driver_handle_t {};
struct _ze_device_handle_t {};
struct _ze_context_handle_t {};
struct _ze_event_pool_handle_t {};

struct _ze_event_handle_t {
  std::optional<ze_kernel_timestamp_data_t> ticks;
};

struct _ze_command_list_handle_t {
  /// Each holds the commands between two barriers.
  std::vector<std::vector<std::function<void()>>> phases{1};
  bool is_closed = false;
};

struct _ze_command_queue_handle_t {
  std::future<void> work;
};

struct _ze_module_handle_t {
  gemmbench::xe::emulator::CpuProgram program;
};

struct _ze_module_build_log_handle_t {
  std::string text;
};

struct _ze_kernel_handle_t {
  gemmbench::xe::emulator::CpuKernel code;
  gemmbench::xe::emulator::KernelRun next_run;
};
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
