#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "backends/api/backend.h"
#include "backends/support/gpu/runtime.h"

namespace gemmbench::gpu {

/// Times work by the device's events. The stream is held while a batch is queued, so the device
/// never waits for the host between two events. One timer serves all programs of a device.
class LaunchTimer {
 public:
  /// No wait is longer than `timeout_s`, if that is above 0.
  LaunchTimer(Runtime& runtime, double timeout_s) : runtime_(runtime), timeout_s_(timeout_s) {}

  Runtime& runtime() const { return runtime_; }

  /// Gives the time of `enqueue(i)` for each i, or -1 where the device was throttled. A lone launch
  /// is not held: it may be the first, for which runtimes load code and wait for the stream.
  void time(const std::function<void(size_t)>& enqueue, std::span<double> seconds, Facts& facts);

  /// Waits for all work on the stream. Throws TimedOut.
  void finish();

 private:
  void time_batch(const std::function<void(size_t)>& enqueue, std::span<double> seconds);
  double event_cost_s();
  void* event(size_t index);
  void wait_for(void* event);

  Runtime& runtime_;
  double timeout_s_;
  std::vector<Handle> events_;
  std::optional<double> event_cost_s_;
};

}  // namespace gemmbench::gpu
