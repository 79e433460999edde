#include "harness/run/supervisor.h"

#include <gmock/gmock.h>

#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

const DeviceInfo gpu{.id = "0"};
const DeviceInfo broken_gpu{.id = "1", .problem = "no permission"};
const DeviceInfo emulator{.id = "emulated", .mode = Mode::emulated};
const DeviceInfo broken_emulator{
    .id = "emulated", .mode = Mode::emulated, .problem = "not installed"};
const DeviceInfo compiler{.id = "none", .mode = Mode::compile_only};

TEST(ChooseDevice, HardwareComesFirstThenTheEmulatorThenCompiling) {
  EXPECT_EQ(choose_device({"x", {compiler, emulator, broken_gpu, gpu}}, "").id, "0");
  EXPECT_EQ(choose_device({"x", {compiler, emulator}}, "").id, "emulated");
  EXPECT_EQ(choose_device({"x", {broken_emulator, compiler}}, "").id, "none");
}

TEST(ChooseDevice, HardwareThatWillNotOpenIsNeverPassedOver) {
  EXPECT_THAT([] { choose_device({"x", {emulator, broken_gpu}}, ""); },
              testing::is_refused("no permission"));
  EXPECT_EQ(choose_device({"x", {emulator, broken_gpu}}, "emulated").id, "emulated");
}

TEST(ChooseDevice, AnAbsentDeviceListsTheOthers) {
  EXPECT_THAT([] { choose_device({"x", {emulator, compiler}}, "0"); },
              testing::is_refused("emulated, none"));
}

}  // namespace
}  // namespace gemmbench
