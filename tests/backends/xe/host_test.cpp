// What the command line cannot show without a GPU: an emulated case has no time and is small.
#include <gmock/gmock.h>

#include <random>

#include "backends/support/child_process.h"
#include "backends/support/shared_library.h"
#include "backends/support/stopwatch.h"
#include "backends/xe/code_figures.h"
#include "backends/xe/emulation.h"
#include "backends/xe/launch_program.h"
#include "backends/xe/status.h"
#include "backends/xe/xe_backend.h"
#include "tests/testing/environment.h"

namespace gemmbench::xe {
namespace {

using ::testing::HasSubstr;

BackendOptions options_for(const std::string& target) {
  return {.target = target,
          .module_dir = testing::build_path("lib/gemmbench"),
          .data_dir = testing::build_path("share/gemmbench")};
}

/// The zebin of a kernel that keeps the device busy.
std::string compile_spin() {
  const testing::Scratch folder;
  testing::write_text(folder / "spin.cl",
                      "kernel void spin(global volatile int* c, int turns) {"
                      "  for (int i = 0; i < turns; ++i) *c = *c * 3 + 1; }");
  const auto [end, log] = run_process(
      {.command = {testing::build_path("share/gemmbench/xe/compile.sh"), "pvc", "out", "spin.cl"},
       .directory = folder.path()},
      {});
  EXPECT_TRUE(end.succeeded()) << log;
  return testing::read_text(folder / "out");
}

/// The loader reads its environment once. So, as a worker is, the test is started again with that
/// of the emulated device.
void on_emulated_drivers(const std::string& target, void (*body)()) {
  if (!environment_variable("GEMMBENCH_XE_BUILTINS").empty()) {
    body();
    return;
  }
  const DeviceInfo device = describe_emulated(options_for(target), find_target(target));
  if (!device.problem.empty() && environment_variable("CI") != "true") {
    GTEST_SKIP() << device.problem;
  }
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  const auto [end, log] = run_process(
      {.command = {std::filesystem::read_symlink("/proc/self/exe"), "--gtest_filter=*." + name},
       .environment = device.environment},
      {});
  EXPECT_THAT(log, HasSubstr("[  PASSED  ] 1 test"));
}

TEST(Timer, IsRightAcrossAWrapOfEitherWidth) {
  EXPECT_DOUBLE_EQ((Timer{12e6, 32}.seconds(0xffff'fffa, 6)), 1e-6);
  EXPECT_DOUBLE_EQ((Timer{12e6, 64}.seconds(UINT64_MAX - 5, 6)), 1e-6);
  EXPECT_DOUBLE_EQ((Timer{1e9, 64}.seconds(0, 5'000'000'000)), 5);
}

TEST(Drivers, TimestampsAreInSecondsThoughTheCounterWraps) {
  on_emulated_drivers("pvc", [] {
    const std::vector<Gpu> gpus = find_gpus();
    Context context(*std::ranges::find_if(gpus, &Gpu::is_emulator), 600);
    const Plan plan{.launches = {{.entry = "spin",
                                  .arguments = {{Argument::Kind::buffer, Slot::c},
                                                {.bytes = 4, .values = {3'000'000}}}}}};
    LaunchProgram program(context, plan,
                          {std::make_shared<LoadedModule>(context, Binary(compile_spin()),
                                                          LoadedModule::From::spirv, "")});
    int cell = 0;
    Addresses addresses;
    addresses[Slot::c] = &cell;
    double seconds = 0;
    Facts facts;
    const Stopwatch stopwatch;
    program.launch({&addresses, 1}, {&seconds, 1}, facts);
    EXPECT_LE(seconds, stopwatch.seconds());
    // Each turn needs the last one's result, and so takes a cycle of 10 GHz at the very least.
    EXPECT_GT(seconds, 3e-4);
  });
}

TEST(Drivers, BothGiveTheTimerInTicksASecondAndAllocatePast4GiB) {
  on_emulated_drivers("acm-g10", [] {
    const std::vector<Gpu> gpus = find_gpus();
    ASSERT_EQ(gpus.size(), 2);
    for (const Gpu& gpu : gpus) {
      EXPECT_NEAR(gpu.timer.ticks_per_s, 12e6, 100) << gpu.name;
      EXPECT_EQ(gpu.timer.valid_bits, 32) << gpu.name;
      constexpr int64_t bytes = (int64_t{4} << 30) + 4096;
      EXPECT_LT(gpu.plain_allocation_bytes, bytes) << gpu.name;
      Context context(gpu, 600);
      context.release(context.allocate(bytes));
    }
  });
}

TEST(Discovery, AGpuThatNoDriverOpensIsAProblemAndNotAbsent) {
  if (std::filesystem::exists("/dev/dri")) {
    GTEST_SKIP() << "this machine may have an Intel GPU";
  }
  const testing::Scratch drm;
  std::filesystem::create_directories(drm / "renderD128/device");
  testing::write_text(drm / "renderD128/device/vendor", "0x1002\n");
  EXPECT_EQ(make_backend(drm.path())->devices(options_for("")).at(0).mode, Mode::emulated);

  testing::write_text(drm / "renderD128/device/vendor", "0x8086\n");
  const DeviceInfo gpu = make_backend(drm.path())->devices(options_for("")).at(0);
  EXPECT_EQ(gpu.mode, Mode::hardware);
  EXPECT_THAT(gpu.problem, HasSubstr("zeInit: ZE_RESULT_ERROR_UNINITIALIZED (0x78000001)"));
}

TEST(Discovery, ATargetIsKnownByItsIpVersionOrElseItsPciId) {
  EXPECT_EQ(identify_target(0x05004000, 0xe20b).name, "bmg");  // Arc B580, 20.1.0
  EXPECT_EQ(identify_target(0x030f0007, 0x0bd5).name, "pvc");  // Max 1550, 12.60.7
  EXPECT_EQ(identify_target(0, 0x56a0).name, "acm-g10");       // Arc A770
  EXPECT_EQ(identify_target(0, 0x1234).name, "0x1234");
}

TEST(Status, EveryCodeOfTheHeaderHasItsName) {
  std::istringstream header(testing::read_text(LEVEL_ZERO_INCLUDE_DIR "/level_zero/ze_api.h"));
  int codes = 0;
  for (std::string name, equals, value; header >> name;) {
    if (name.starts_with("ZE_RESULT_") && name != "ZE_RESULT_FORCE_UINT32" &&
        (header >> std::ws).peek() == '=' && header >> equals >> value) {
      const auto code = static_cast<ze_result_t>(std::stoul(value, nullptr, 0));
      EXPECT_THAT(to_string(code), ::testing::StartsWith(name + " ("));
      ++codes;
    }
  }
  EXPECT_GT(codes, 30);
}

TEST(Binary, ADamagedOneIsReadOrRefusedWithAnError) {
  const std::string whole = compile_spin();
  EXPECT_EQ(read_code_figures(Binary(whole), 64).at("spin").parameter_bytes,
            (std::vector<size_t>{8, 4}));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string bytes =
        whole.substr(0, round % 4 == 0 ? random() % whole.size() + 1 : whole.size());
    for (int i = 0; i < 8; ++i) {
      bytes[random() % bytes.size()] = static_cast<char>(random());
    }
    try {
      read_code_figures(Binary(bytes), 64);
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace gemmbench::xe
