#include "backends/support/gpu/launch_timer.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

#include "backends/support/stopwatch.h"

namespace gemmbench::gpu {
namespace {

/// A held stream's queue must not fill up, and a plan may be several launches.
constexpr size_t batch_size = 32;

/// Holds the stream for as long as it lives. Under a profiler launches wait for the stream, so the
/// hold also ends by itself.
class Hold {
 public:
  explicit Hold(Runtime& runtime) {
    auto released = std::make_unique<std::future<void>>(alive_.get_future());
    runtime.call_on_host(wait, released.get());
    std::ignore = released.release();
  }

 private:
  static void wait(void* data) {
    const std::unique_ptr<std::future<void>> released(static_cast<std::future<void>*>(data));
    released->wait_for(std::chrono::milliseconds(100));
  }

  std::promise<void> alive_;
};

}  // namespace

void* LaunchTimer::event(size_t index) {
  while (events_.size() <= index) {
    events_.push_back(runtime_.create_event());
  }
  return events_[index].get();
}

void LaunchTimer::wait_for(void* event) {
  constexpr double spin_s = 2e-3;
  const Stopwatch stopwatch;
  while (!runtime_.has_happened(event)) {
    if (timeout_s_ > 0 && stopwatch.seconds() > timeout_s_) {
      throw TimedOut(fmt::format("the device did not finish in {:g} s (--timeout)", timeout_s_));
    }
    if (stopwatch.seconds() > spin_s) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

void LaunchTimer::finish() {
  runtime_.record(event(0));
  wait_for(event(0));
}

void LaunchTimer::time_batch(const std::function<void(size_t)>& enqueue,
                             std::span<double> seconds) {
  void* last = event(seconds.size());
  {
    std::optional<Hold> hold;
    if (seconds.size() > 1) {
      hold.emplace(runtime_);
    }
    runtime_.record(event(0));
    for (size_t i = 0; i < seconds.size(); ++i) {
      enqueue(i);
      runtime_.record(event(i + 1));
    }
  }
  wait_for(last);
  for (size_t i = 0; i < seconds.size(); ++i) {
    seconds[i] = runtime_.seconds_between(event(i), event(i + 1));
  }
}

/// The time between two events with nothing between them.
double LaunchTimer::event_cost_s() {
  if (!event_cost_s_) {
    std::array<double, batch_size> seconds{};
    time_batch([](size_t) {}, seconds);
    std::ranges::sort(seconds);
    event_cost_s_ = seconds[batch_size / 2];
  }
  return *event_cost_s_;
}

void LaunchTimer::time(const std::function<void(size_t)>& enqueue, std::span<double> seconds,
                       Facts& facts) {
  for (size_t first = 0; first < seconds.size(); first += batch_size) {
    const std::span batch = seconds.subspan(first, std::min(batch_size, seconds.size() - first));
    time_batch([&](size_t i) { enqueue(first + i); }, batch);
    const std::string throttled = seconds.size() > 1 ? runtime_.throttle_reason() : "";
    if (!throttled.empty()) {
      facts.text("throttled", throttled);
    }
    for (double& time : batch) {
      time = throttled.empty() ? std::max(time - event_cost_s(), 0.0) : -1;
    }
  }
  if (seconds.size() > 1 && runtime_.clock_mhz() > 0) {
    facts.number("clock_mhz", runtime_.clock_mhz());
  }
}

}  // namespace gemmbench::gpu
