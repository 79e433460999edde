#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "harness/run/rig.h"
#include "harness/run/verification.h"

namespace gemmbench::testing {

using HostKernel = std::function<void(const Addresses&)>;

/// A Rig in host memory around a function. With `Memory::separate`, the kernel gets copies that
/// change only by upload and download, as on a device.
class HostRig : public Rig {
 public:
  enum class Memory { shared, separate };

  HostRig(const Problem& problem, HostKernel kernel, Memory memory = Memory::shared)
      : kernel_(std::move(kernel)) {
    for (const Role role : {Role::a, Role::b, Role::c}) {
      const Operand& operand = problem.operand(role);
      allocate(static_cast<Slot>(role), data_bytes(problem, role),
               operand.offset * info(operand.type.element).cell_bytes(), memory);
      if (operand.type.is_scaled()) {
        allocate(role == Role::a ? Slot::a_scales : Slot::b_scales, scale_bytes(problem, role), 0,
                 memory);
      }
    }
  }

  const Addresses& host() const override { return host_; }

  void upload(Slot slot) override { upload(slot, -guard_bytes, guarded_bytes(slot)); }
  void upload(Slot slot, int64_t offset, int64_t bytes) override {
    copy(device_[slot], host_[slot], offset, bytes);
  }
  void download(Slot slot) override {
    copy(host_[slot], device_[slot], -guard_bytes, guarded_bytes(slot));
  }

  double launch() override {
    ++launches_;
    const auto start = std::chrono::steady_clock::now();
    kernel_(device_);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  int launches() const { return launches_; }

 private:
  void allocate(Slot slot, int64_t bytes, int64_t misalignment, Memory memory) {
    constexpr uintptr_t boundary = 256;
    const auto place = [&] {
      storage_.push_back(std::make_unique_for_overwrite<std::byte[]>(2 * guard_bytes + boundary +
                                                                     misalignment + bytes));
      std::byte* start = storage_.back().get();
      return start + -reinterpret_cast<uintptr_t>(start) % boundary + guard_bytes + misalignment;
    };
    bytes_[static_cast<size_t>(slot)] = bytes;
    host_[slot] = place();
    device_[slot] = memory == Memory::shared ? host_[slot] : place();
  }

  int64_t guarded_bytes(Slot slot) const {
    return bytes_[static_cast<size_t>(slot)] + 2 * guard_bytes;
  }

  static void copy(void* to, const void* from, int64_t offset, int64_t bytes) {
    if (to != from) {
      std::memcpy(static_cast<std::byte*>(to) + offset,
                  static_cast<const std::byte*>(from) + offset, bytes);
    }
  }

  HostKernel kernel_;
  std::vector<std::unique_ptr<std::byte[]>> storage_;
  std::array<int64_t, slot_count> bytes_{};
  Addresses host_;
  Addresses device_;
  int launches_ = 0;
};

/// The whole check of a function, its timed launch included. Link gemmbench_verification.
inline Verdict verify(const Problem& problem, const Contract& contract, HostKernel kernel,
                      const CheckOptions& options = {},
                      HostRig::Memory memory = HostRig::Memory::shared) {
  HostRig rig(problem, std::move(kernel), memory);
  Verification verification(problem, contract, options, rig);
  Verdict verdict = verification.check();
  if (!verdict.right) {
    return verdict;
  }
  verification.arm();
  rig.launch();
  return verification.judge_timed();
}

}  // namespace gemmbench::testing
