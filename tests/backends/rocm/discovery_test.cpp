#include <gmock/gmock.h>

#include "backends/rocm/rocm_backend.h"
#include "tests/testing/environment.h"

namespace gemmbench::rocm {
namespace {

/// The devices on a machine whose driver lists one node, with the installed libamdhip64.
std::vector<DeviceInfo> devices_beside(const std::string& node_properties) {
  const testing::Scratch topology;
  std::filesystem::create_directory(topology / "0");
  testing::write_text(topology / "0/properties", node_properties);
  return make_backend(topology.path())
      ->devices({.module_dir = testing::build_path("lib/gemmbench")});
}

class Discovery : public ::testing::Test {
  void SetUp() override {
    if (std::filesystem::exists("/dev/kfd")) {
      GTEST_SKIP() << "this machine has an AMD GPU";
    }
  }
};

TEST_F(Discovery, WithoutAGpuThereAreOnlyTheEmulatorAndTheCompiler) {
  using ::testing::Field;
  EXPECT_THAT(devices_beside("cpu_cores_count 16\nsimd_count 0\n"),
              ::testing::ElementsAre(Field(&DeviceInfo::mode, Mode::emulated),
                                     Field(&DeviceInfo::mode, Mode::compile_only)));
}

TEST_F(Discovery, AGpuThatTheRealLibraryCannotOpenIsAProblemAndNotAbsent) {
  const DeviceInfo gpu = devices_beside("cpu_cores_count 0\nsimd_count 1216\n").at(0);
  EXPECT_EQ(gpu.mode, Mode::hardware);
  // 100 is hipErrorNoDevice, so the library was found, had every symbol and answered.
  EXPECT_THAT(gpu.problem, ::testing::ContainsRegex("hipGetDeviceCount: .*error 100.*/dev/kfd"));
}

}  // namespace
}  // namespace gemmbench::rocm
