#include "harness/run/device_rig.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/support/stopwatch.h"
#include "harness/gemm/multiples.h"
#include "harness/gemm/text.h"
#include "harness/run/cold_cache.h"

namespace gemmbench {
namespace {

using Extents = std::array<DeviceRig::Extent, slot_count>;

constexpr int64_t page_bytes = 4096;
constexpr auto prepacked = static_cast<size_t>(Slot::prepacked);
constexpr auto first_workspace = static_cast<size_t>(Slot::workspace);
/// Operands that are this many times the last-level cache have left it before they are read again.
constexpr double self_evicting = 3;

int64_t whole_pages(int64_t bytes) {
  return round_up(bytes, page_bytes);
}

Extents extents_of(const Problem& problem, const Plan& plan) {
  Extents extents;
  const auto guarded = [](int64_t offset, int64_t bytes) {
    return DeviceRig::Extent{guard_bytes + offset, guard_bytes + offset + bytes + guard_bytes};
  };
  for (const Role role : {Role::a, Role::b, Role::c}) {
    const Operand& operand = problem.operand(role);
    const auto slot = static_cast<size_t>(role);
    extents[slot] = guarded(operand.offset * info(operand.type.element).cell_bytes(),
                            data_bytes(problem, role));
    if (operand.type.is_scaled()) {
      extents[static_cast<size_t>(Slot::a_scales) + slot] = guarded(0, scale_bytes(problem, role));
    }
  }
  extents[prepacked].bytes = plan.prepacked_bytes;
  for (size_t i = 0; i < plan.workspaces.size(); ++i) {
    extents[first_workspace + i].bytes = plan.workspaces[i].bytes;
  }
  return extents;
}

/// The bytes of the slots before `end`.
int64_t total_bytes(const Extents& extents, size_t end = slot_count) {
  int64_t total = 0;
  for (size_t slot = 0; slot < end; ++slot) {
    total += whole_pages(extents[slot].bytes);
  }
  return total;
}

/// The data and both guards, without what an operand's offset skips.
int64_t guarded_bytes(const DeviceRig::Extent& extent) {
  return extent.bytes == 0 ? 0 : extent.bytes - extent.lead + guard_bytes;
}

/// The host mirrors only the operands of a device with memory of its own.
size_t host_slots(const DeviceInfo& info) {
  return info.host_memory ? slot_count : prepacked;
}

Buffer allocate(Device& device, int64_t bytes) {
  return {static_cast<std::byte*>(device.allocate(bytes)),
          [&device](void* address) { device.release(address); }};
}

}  // namespace

std::byte* Arena::reserve(int64_t bytes) {
  if (bytes > capacity_) {
    // Pages that are never touched cost nothing, and those of a buffer that is outgrown are wasted.
    constexpr int64_t room_to_grow = 64;
    bytes = std::max(bytes, std::min(room_to_grow * bytes, limit_bytes_ / 2));
    buffer_.reset();
    capacity_ = 0;
    buffer_ = source_ != nullptr ? allocate(*source_, bytes + page_bytes)
                                 : Buffer(new std::byte[bytes + page_bytes],
                                          [](void* p) { delete[] static_cast<std::byte*>(p); });
    capacity_ = bytes;
  }
  auto* aligned =
      reinterpret_cast<std::byte*>(whole_pages(reinterpret_cast<intptr_t>(buffer_.get())));
  madvise(aligned, capacity_, MADV_HUGEPAGE);
  return aligned;
}

void require_memory(const Problem& problem, const Plan& plan, const DeviceInfo& info,
                    int64_t host_bytes) {
  const Extents extents = extents_of(problem, plan);
  const auto require = [](int64_t needed, int64_t available, std::string_view where) {
    if (needed > available) {
      throw OutOfMemory(fmt::format("needs {}; the {} has {}",
                                    format_bytes(static_cast<double>(needed)), where,
                                    format_bytes(static_cast<double>(available))));
    }
  };
  const bool copies_on_host = !info.host_memory && info.memory_bytes == 0;
  require(total_bytes(extents, host_slots(info)) + (copies_on_host ? total_bytes(extents) : 0),
          host_bytes, "host");
  if (info.memory_bytes > 0) {
    require(total_bytes(extents), info.memory_bytes, "device");
  }
}

DeviceRig::DeviceRig(Device& device, const DeviceInfo& info, Arena& arena, const Problem& problem,
                     const Plan& plan, Program& program, Facts& facts)
    : device_(device),
      info_(info),
      problem_(problem),
      program_(program),
      facts_(facts),
      extents_(extents_of(problem, plan)),
      sets_(1) {
  std::byte* next = arena.reserve(total_bytes(extents_, host_slots(info)));
  for (size_t slot = 0; slot < slot_count; ++slot) {
    const Extent& extent = extents_[slot];
    if (extent.bytes == 0) {
      continue;
    }
    if (slot < host_slots(info)) {
      host_.slots[slot] = next + extent.lead;
      next += whole_pages(extent.bytes);
    }
    sets_[0].slots[slot] =
        info.host_memory
            ? host_.slots[slot]
            : device_buffers_.emplace_back(allocate(device, extent.bytes)).get() + extent.lead;
  }
}

std::byte* DeviceRig::begin(const Addresses& set, size_t slot) const {
  return static_cast<std::byte*>(set.slots[slot]) - extents_[slot].lead;
}

void DeviceRig::note_change(Slot slot) {
  const bool of_a = slot == Slot::a || slot == Slot::a_scales;
  if (slot != Slot::c && (of_a ? problem_.a : problem_.b).constant) {
    prepared_ = false;
  }
}

void DeviceRig::upload(Slot slot) {
  upload(slot, -guard_bytes, guarded_bytes(extents_[static_cast<size_t>(slot)]));
}

void DeviceRig::upload(Slot slot, int64_t offset, int64_t bytes) {
  note_change(slot);
  if (!info_.host_memory && bytes > 0) {
    device_.copy(static_cast<std::byte*>(sets_[0][slot]) + offset,
                 static_cast<std::byte*>(host_[slot]) + offset, bytes, true);
  }
}

void DeviceRig::download(Slot slot) {
  const Extent& extent = extents_[static_cast<size_t>(slot)];
  if (!info_.host_memory && extent.bytes > 0) {
    device_.copy(static_cast<std::byte*>(host_[slot]) - guard_bytes,
                 static_cast<std::byte*>(sets_[0][slot]) - guard_bytes, guarded_bytes(extent),
                 false);
  }
}

void DeviceRig::prepare_if_stale() {
  if (prepared_ || extents_[prepacked].bytes == 0) {
    return;
  }
  const Stopwatch stopwatch;
  program_.prepare(sets_[0]);
  prepare_s_ = std::min(prepare_s_.value_or(INFINITY), stopwatch.seconds());
  prepared_ = true;
}

double DeviceRig::launch() {
  prepare_if_stale();
  double device_s = 0;
  const Stopwatch stopwatch;
  program_.launch({sets_.data(), 1}, {&device_s, 1}, facts_);
  const double wall_s = stopwatch.seconds();
  first_launch_s_ = first_launch_s_.value_or(wall_s);
  return wall_s;
}

void DeviceRig::add_rotation_copies() {
  constexpr double max_copies = 256;
  const double wanted =
      self_evicting * static_cast<double>(info_.cache_bytes) / traffic_bytes(problem_);
  const auto copies = static_cast<int64_t>(std::min(wanted, max_copies));
  sets_.resize(1 + copies, sets_[0]);
  if (wanted > max_copies) {
    filler_.resize(2 * info_.cache_bytes);
    device_filler_ = allocate(device_, std::ssize(filler_));
  }
  for (size_t slot = 0; copies > 0 && slot < first_workspace; ++slot) {
    const int64_t pitch = whole_pages(extents_[slot].bytes);
    if (pitch == 0) {
      continue;
    }
    std::byte* buffer = device_buffers_.emplace_back(allocate(device_, copies * pitch)).get();
    for (int64_t copy = 0; copy < copies; ++copy) {
      sets_[1 + copy].slots[slot] = buffer + copy * pitch + extents_[slot].lead;
      if (slot != prepacked) {
        device_.copy(buffer + copy * pitch, begin(host_, slot), extents_[slot].bytes, true);
      }
    }
  }
  for (size_t set = 1; extents_[prepacked].bytes > 0 && set < sets_.size(); ++set) {
    program_.prepare(sets_[set]);
  }
}

void DeviceRig::keep_cold() {
  const bool outgrows_cache =
      info_.cache_bytes > 0 &&
      traffic_bytes(problem_) >= self_evicting * static_cast<double>(info_.cache_bytes);
  if (outgrows_cache) {
    return;
  }
  if (info_.host_memory) {
    evicts_ = true;
  } else {
    add_rotation_copies();
  }
}

void DeviceRig::evict_operands() const {
  for (size_t slot = 0; slot < first_workspace; ++slot) {
    if (extents_[slot].bytes > 0) {
      evict_from_caches({begin(host_, slot), static_cast<size_t>(extents_[slot].bytes)});
    }
  }
}

/// At most `count` sets to launch on, none of which is in the cache when its turn comes.
std::vector<Addresses> DeviceRig::next_sets(size_t count) {
  if (device_filler_) {
    if (next_set_ % sets_.size() == 0) {
      device_.copy(device_filler_.get(), filler_.data(), std::ssize(filler_), true);
    }
    count = std::min(count, sets_.size() - next_set_ % sets_.size());
  }
  std::vector<Addresses> order(count);
  std::ranges::generate(order, [&] { return sets_[next_set_++ % sets_.size()]; });
  return order;
}

std::vector<double> DeviceRig::sample(int64_t count) {
  prepare_if_stale();
  std::vector<double> seconds(count);
  if (evicts_) {
    for (double& time : seconds) {
      evict_operands();
      program_.launch(sets_, {&time, 1}, facts_);
    }
    return seconds;
  }
  if (count == 1) {
    program_.launch({sets_.data(), 1}, seconds, facts_);
    return seconds;
  }
  for (std::span rest(seconds); !rest.empty();) {
    const std::vector<Addresses> order = next_sets(rest.size());
    program_.launch(order, rest.first(order.size()), facts_);
    rest = rest.subspan(order.size());
  }
  return seconds;
}

}  // namespace gemmbench
