// What a healthy GPU cannot be made to show: throttling, and a queue that never drains.
#include <gmock/gmock.h>

#include "backends/cuda/clock_monitor.h"
#include "backends/support/gpu/launch_timer.h"

namespace gemmbench::cuda {
namespace {

using testing::DoubleNear;
using testing::Each;

/// Every event costs 2 us of a clock that otherwise only the test moves.
class FakeRuntime : public gpu::Runtime {
 public:
  double now_s = 0;
  bool hangs = false;
  std::string throttled;

  gpu::Handle load_module(const std::string& /*file*/) override { return {}; }
  void* find_function(void* /*module*/, const Launch& /*launch*/) override { return nullptr; }
  void launch(void* /*function*/, const Launch& /*launch*/, void** /*parameters*/) override {}
  void zero(void* /*address*/, int64_t /*bytes*/) override {}
  void call_on_host(void (*function)(void*), void* data) override {
    held_ = [=] { function(data); };
  }
  gpu::Handle create_event() override {
    return {new double, [](void* event) { delete static_cast<double*>(event); }};
  }
  void record(void* event) override { *static_cast<double*>(event) = now_s += 2e-6; }
  bool has_happened(void* /*event*/) override {
    if (held_) {
      std::exchange(held_, nullptr)();
    }
    return !hangs;
  }
  double seconds_between(void* start, void* stop) override {
    return *static_cast<double*>(stop) - *static_cast<double*>(start);
  }
  std::string throttle_reason() override { return throttled; }

 private:
  std::function<void()> held_;
};

TEST(LaunchTimer, LeavesOutTheEventsAndDiscardsOnlyThrottledBatches) {
  FakeRuntime runtime;
  gpu::LaunchTimer timer(runtime, 0);
  std::vector<double> seconds(96);
  Facts facts;
  const auto enqueue = [&](size_t i) {
    runtime.now_s += 50e-6;
    runtime.throttled = i / 32 == 1 ? "too hot" : "";
  };
  timer.time(enqueue, seconds, facts);
  const auto batch = [&](size_t i) { return std::vector(&seconds[32 * i], &seconds[32 * i] + 32); };
  EXPECT_THAT(batch(0), Each(DoubleNear(50e-6, 1e-9)));
  EXPECT_THAT(batch(1), Each(-1));
  EXPECT_THAT(batch(2), Each(DoubleNear(50e-6, 1e-9)));
  ASSERT_EQ(facts.entries.size(), 1);
  EXPECT_EQ(facts.entries[0].first, "throttled");
}

TEST(LaunchTimer, GivesUpOnAHungDevice) {
  FakeRuntime runtime;
  runtime.hangs = true;
  EXPECT_THROW(gpu::LaunchTimer(runtime, 0.01).finish(), TimedOut);
}

TEST(Throttling, NeedsBothALowClockAndACauseOtherThanThePowerLimit) {
  // From nvml.h.
  constexpr uint64_t power_cap = 0x4;
  constexpr uint64_t thermal_slowdown = 0x40;
  EXPECT_EQ(throttle_reason({990, thermal_slowdown}, 1980), "too hot: 990 of 1980 MHz");
  EXPECT_EQ(throttle_reason({1900, thermal_slowdown}, 1980), "");
  EXPECT_EQ(throttle_reason({1400, power_cap}, 1980), "");
}

}  // namespace
}  // namespace gemmbench::cuda
