#include "backends/rocm/hip_stream.h"

#include <gmock/gmock.h>

#include "backends/support/gpu/launch_timer.h"
#include "tests/testing/environment.h"

namespace gemmbench::rocm {
namespace {

// No case is timed on the emulator, so only this test takes HIP's calls through the timing loop.
TEST(HipStream, TheTimerRunsEachLaunchOnceAndReadsItsEvents) {
  const HipLibrary hip({testing::build_path("lib/gemmbench/rocm/libhip_emulator.so")});
  HipStream stream(hip, 0);
  gpu::LaunchTimer timer(stream, 10);
  std::array<int, 40> runs{};
  std::array<double, 40> seconds{};
  seconds.fill(-1);
  Facts facts;
  timer.time(
      [&](size_t i) {
        stream.call_on_host([](void* count) { ++*static_cast<int*>(count); }, &runs.at(i));
      },
      seconds, facts);
  EXPECT_THAT(runs, ::testing::Each(1));
  EXPECT_THAT(seconds, ::testing::Each(0.0));
}

}  // namespace
}  // namespace gemmbench::rocm
