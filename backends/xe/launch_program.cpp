#include "backends/xe/launch_program.h"

#include <fmt/format.h>

#include "backends/support/gpu/arguments.h"
#include "backends/support/stopwatch.h"
#include "backends/xe/loader.h"

namespace gemmbench::xe {
namespace {

/// Sets that go to the device in one command list.
constexpr size_t batch_sets = 64;

/// Local memory whose size is given at launch is the kernel's last argument.
void set_arguments(ze_kernel_handle_t kernel, const Launch& launch, const Addresses& addresses) {
  const auto set = [&](size_t index, size_t bytes, const void* value) {
    return loader().zeKernelSetArgumentValue(kernel, index, bytes, value);
  };
  gpu::PackedArguments values(launch, addresses);
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    const size_t bytes = gpu::size_of(argument);
    // A null pointer has to be given as no value. A recipe's `null` looks like the number 0, and
    // only the driver knows which the kernel takes.
    const bool is_null =
        argument.kind == Argument::Kind::buffer && addresses[argument.slot] == nullptr;
    ze_result_t result = set(i, bytes, is_null ? nullptr : values.pointers()[i]);
    if (result == ZE_RESULT_ERROR_INVALID_ARGUMENT && argument == Argument{.values = {0}}) {
      result = set(i, bytes, nullptr);
    }
    if (result != ZE_RESULT_SUCCESS) {
      check(result, "zeKernelSetArgumentValue",
            fmt::format("argument {} of {}, given as {} bytes", i + 1, launch.entry, bytes));
    }
  }
  if (launch.shared_bytes > 0) {
    check(set(launch.arguments.size(), launch.shared_bytes, nullptr), "zeKernelSetArgumentValue",
          fmt::format("shared_bytes, as the last argument of {}", launch.entry));
  }
}

void fit_to_launch(ze_kernel_handle_t kernel, const Launch& launch) {
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  XE_CALL(zeKernelGetProperties, kernel, &properties);
  const size_t given = launch.arguments.size() + (launch.shared_bytes > 0 ? 1 : 0);
  if (properties.numKernelArgs != given) {
    throw std::runtime_error(fmt::format("{} takes {} arguments, but the recipe gives {}",
                                         launch.entry, properties.numKernelArgs, given));
  }
  const auto [x, y, z] = launch.block;
  const std::array<int64_t, 3> required = {
      properties.requiredGroupSizeX, properties.requiredGroupSizeY, properties.requiredGroupSizeZ};
  check(loader().zeKernelSetGroupSize(kernel, x, y, z), "zeKernelSetGroupSize",
        fmt::format(
            "a block of {} for {}{}", fmt::join(launch.block, "x"), launch.entry,
            required[0] == 0 ? "" : fmt::format(", which requires {}", fmt::join(required, "x"))));
  set_arguments(kernel, launch, {});
}

void append_barrier(ze_command_list_handle_t list) {
  XE_CALL(zeCommandListAppendBarrier, list, nullptr, 0, nullptr);
}

/// By the wall clock, which unlike the context's goes on between the launches of a plan.
ze_kernel_timestamp_data_t ticks_of(ze_event_handle_t event) {
  ze_kernel_timestamp_result_t result{};
  const ze_result_t status = loader().zeEventQueryKernelTimestamp(event, &result);
  check(status, "zeEventQueryKernelTimestamp",
        status == ZE_RESULT_NOT_READY ? "the queue is idle, but the kernel has not run" : "");
  return result.global;
}

}  // namespace

LaunchProgram::LaunchProgram(Context& context, Plan plan, Modules modules)
    : context_(context), plan_(std::move(plan)), modules_(std::move(modules)) {
  for (size_t i = 0; i < plan_.workspaces.size(); ++i) {
    if (const auto [bytes, zeroed] = plan_.workspaces[i]; zeroed && bytes > 0) {
      timed_.emplace_back([i, size = bytes](auto list, const Addresses& addresses, auto signal) {
        static constexpr std::byte zero{};
        XE_CALL(zeCommandListAppendMemoryFill, list, addresses.workspace(i), &zero, sizeof zero,
                size, signal, 0, nullptr);
      });
    }
  }
  for (const Launch& launch : plan_.launches) {
    add_launch(launch);
  }
}

void LaunchProgram::add_launch(const Launch& launch) {
  ze_kernel_handle_t kernel =
      kernels_.emplace_back(modules_.at(launch.job)->kernel(launch.entry)).get();
  fit_to_launch(kernel, launch);
  const auto side = [&](size_t axis) { return static_cast<uint32_t>(launch.grid[axis]); };
  const ze_group_count_t grid{side(0), side(1), side(2)};
  (launch.prepares ? preparing_ : timed_)
      .emplace_back([kernel, grid, &launch](auto list, const Addresses& addresses, auto signal) {
        set_arguments(kernel, launch, addresses);
        XE_CALL(zeCommandListAppendLaunchKernel, list, kernel, &grid, signal, 0, nullptr);
      });
}

void LaunchProgram::prepare(const Addresses& addresses) {
  context_.run([&](ze_command_list_handle_t list) {
    for (const Step& step : preparing_) {
      step(list, addresses, nullptr);
      append_barrier(list);
    }
  });
}

void LaunchProgram::make_events(size_t count) {
  if (!pool_) {
    const ze_event_pool_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
        .count = 2 * batch_sets};
    ze_device_handle_t device = context_.gpu().device;
    ze_event_pool_handle_t pool = nullptr;
    XE_CALL(zeEventPoolCreate, context_.handle(), &desc, 1, &device, &pool);
    pool_ = context_.own(pool, loader().zeEventPoolDestroy);
  }
  while (events_.size() < count) {
    // Signalling to the host would flush the last-level cache after each kernel.
    const ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                               .index = static_cast<uint32_t>(events_.size())};
    ze_event_handle_t made = nullptr;
    XE_CALL(zeEventCreate, pool_.get(), &desc, &made);
    events_.push_back(context_.own(made, loader().zeEventDestroy));
  }
  for (size_t i = 0; i < count; ++i) {
    XE_CALL(zeEventHostReset, events_[i].get());
  }
}

/// Only the first and last steps have one.
ze_event_handle_t LaunchProgram::event(size_t set, size_t step) const {
  if (step == 0) {
    return events_[2 * set].get();
  }
  return step + 1 == timed_.size() ? events_[2 * set + 1].get() : nullptr;
}

void LaunchProgram::launch_batch(std::span<const Addresses> sets, std::span<double> seconds) {
  make_events(2 * sets.size());
  const Stopwatch stopwatch;
  context_.run([&](ze_command_list_handle_t list) {
    for (size_t set = 0; set < sets.size(); ++set) {
      for (size_t step = 0; step < timed_.size(); ++step) {
        timed_[step](list, sets[set], event(set, step));
        append_barrier(list);
      }
    }
  });
  const Timer& timer = context_.gpu().timer;
  const double wall_s = stopwatch.seconds();
  double total_s = 0;
  for (size_t set = 0; set < sets.size(); ++set) {
    seconds[set] = timer.seconds(ticks_of(event(set, 0)).kernelStart,
                                 ticks_of(event(set, timed_.size() - 1)).kernelEnd);
    total_s += seconds[set];
  }
  // If a whole turn of the counter is unaccounted for, any of the samples may have lost it.
  if (wall_s - total_s >= timer.period_s()) {
    std::ranges::fill(seconds, -1);
  }
}

void LaunchProgram::launch(std::span<const Addresses> sets, std::span<double> seconds,
                           Facts& /*facts*/) {
  std::ranges::fill(seconds, 0);
  for (size_t first = 0; first < sets.size() && !timed_.empty(); first += batch_sets) {
    const size_t count = std::min(batch_sets, sets.size() - first);
    launch_batch(sets.subspan(first, count), seconds.subspan(first, count));
  }
}

}  // namespace gemmbench::xe
