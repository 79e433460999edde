#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/api/backend.h"
#include "harness/run/rig.h"

namespace gemmbench {

using Buffer = std::unique_ptr<std::byte, std::function<void(void*)>>;

/// Host memory that a worker keeps between cases: touching fresh pages costs more than filling
/// them.
class Arena {
 public:
  /// Memory comes from the device if that works on host memory.
  Arena(Device& device, const DeviceInfo& info, int64_t limit_bytes)
      : source_(info.host_memory ? &device : nullptr), limit_bytes_(limit_bytes) {}

  /// Page-aligned, and valid until the next call.
  std::byte* reserve(int64_t bytes);

 private:
  Device* source_;
  int64_t limit_bytes_;
  Buffer buffer_;
  int64_t capacity_ = 0;
};

/// Throws OutOfMemory, without allocating, if the buffers of a plan cannot fit.
void require_memory(const Problem& problem, const Plan& plan, const DeviceInfo& info,
                    int64_t host_bytes);

/// The buffers of one case, on the host and on the device, and the launches over them.
class DeviceRig : public Rig {
 public:
  DeviceRig(Device& device, const DeviceInfo& info, Arena& arena, const Problem& problem,
            const Plan& plan, Program& program, Facts& facts);

  const Addresses& host() const override { return host_; }
  void upload(Slot slot) override;
  void upload(Slot slot, int64_t offset, int64_t bytes) override;
  void download(Slot slot) override;
  double launch() override;

  /// From now on, `sample` finds its operands in no cache: on the host by evicting them, and on a
  /// device by rotating through copies of them.
  void keep_cold();

  /// The device's times for `count` launches. A single launch is on the buffers that `host`
  /// mirrors.
  std::vector<double> sample(int64_t count);

  std::optional<double> first_launch_s() const { return first_launch_s_; }
  std::optional<double> prepare_s() const { return prepare_s_; }

  /// A buffer with its guards.
  struct Extent {
    int64_t lead = 0;  ///< bytes before the first element
    int64_t bytes = 0;
  };

 private:
  void note_change(Slot slot);
  void prepare_if_stale();
  void add_rotation_copies();
  std::vector<Addresses> next_sets(size_t count);
  void evict_operands() const;
  std::byte* begin(const Addresses& set, size_t slot) const;

  Device& device_;
  const DeviceInfo& info_;
  const Problem& problem_;
  Program& program_;
  Facts& facts_;
  std::array<Extent, slot_count> extents_;
  Addresses host_;
  std::vector<Buffer> device_buffers_;
  std::vector<Addresses> sets_;  ///< on the device; the first mirrors the host's
  size_t next_set_ = 0;
  /// Where all copies together would stay in the cache, writing this drives them out between turns.
  std::vector<std::byte> filler_;
  Buffer device_filler_;
  bool evicts_ = false;
  bool prepared_ = false;
  std::optional<double> first_launch_s_;
  std::optional<double> prepare_s_;
};

}  // namespace gemmbench
