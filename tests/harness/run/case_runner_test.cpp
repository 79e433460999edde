#include "harness/run/case_runner.h"

#include <gmock/gmock.h>

#include <set>

namespace gemmbench {
namespace {

constexpr double launch_s = 1e-3;

/// A device with memory of its own and one plain kernel, which can be told to go wrong.
class FakeDevice : public Device {
 public:
  std::vector<std::string> kernels(const Problem& /*problem*/) override {
    return {"picky", "plain"};
  }

  Plan plan(const Problem& /*problem*/, const Problem* /*stands_for*/, Plan draft,
            Facts& /*facts*/) override {
    if (draft.kernel == "picky") {
      throw Unsupported("never");
    }
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/,
                                Facts& /*facts*/) override {
    return std::make_unique<Kernel>(*this, problem);
  }

  void* allocate(int64_t bytes) override {
    ++allocations;
    return Device::allocate(bytes);
  }

  Ceiling ceiling(const Problem& /*problem*/) override { return {1e7, 1e12}; }

  int64_t dropped_k = 0;
  bool idles_in_batches = false;
  int allocations = 0;
  std::set<void*> b_addresses;

 private:
  class Kernel : public Program {
   public:
    Kernel(FakeDevice& device, const Problem& problem) : device_(device), problem_(problem) {}

    void launch(std::span<const Addresses> sets, std::span<double> seconds,
                Facts& /*facts*/) override {
      idle_ = idle_ || (device_.idles_in_batches && sets.size() > 1);
      std::ranges::fill(seconds, launch_s);
      for (const Addresses& set : sets) {
        device_.b_addresses.insert(set[Slot::b]);
        if (!idle_) {
          multiply({problem_, Role::a, set}, {problem_, Role::b, set}, {problem_, Role::c, set});
        }
      }
    }

   private:
    void multiply(const MatrixView& a, const MatrixView& b, const MatrixView& c) const {
      for (int64_t index = 0; index < problem_.m * problem_.n; ++index) {
        std::complex<double> sum = 0;
        for (int64_t k = 0; k < problem_.k - device_.dropped_k; ++k) {
          sum += a.value(0, index / problem_.n, k) * b.value(0, index % problem_.n, k);
        }
        c.set_element(0, index / problem_.n, index % problem_.n, sum);
      }
    }

    FakeDevice& device_;
    Problem problem_;
    bool idle_ = false;
  };
};

class CaseRunnerTest : public ::testing::Test {
 protected:
  Result run(std::string_view text) {
    Planner planner(device, info, settings.options);
    const Case planned =
        planner.plan({.result = {.workload = parse_workload(parse_case(text))}}, {}).at(0);
    return CaseRunner(device, info, settings)
        .run(planned, planner.replan(planned), [](const Result&) {});
  }

  FakeDevice device;
  DeviceInfo info{.memory_bytes = 1 << 30, .cache_bytes = 1 << 12};
  RunSettings settings{.time_budget_s = 100, .memory_bytes = 1 << 30};
};

TEST_F(CaseRunnerTest, TheDefaultFallsBackAndIsTimedByTheDevice) {
  const Result result = run("shape=5x10x50,a_offset=3");
  EXPECT_EQ(result.status, Status::pass) << result.message;
  EXPECT_EQ(result.kernel, "plain");
  EXPECT_EQ(result.time_s, launch_s);
  EXPECT_DOUBLE_EQ(result.gflops.value(), 0.005);
  EXPECT_DOUBLE_EQ(result.roofline_percent.value(), 50);
}

TEST_F(CaseRunnerTest, ColdTimingRotatesAndWarmDoesNot) {
  run("shape=5x10x50");
  EXPECT_GE(device.b_addresses.size(), 4);
  device.b_addresses.clear();
  settings.cold_cache = false;
  run("shape=5x10x50");
  EXPECT_EQ(device.b_addresses.size(), 1);
}

TEST_F(CaseRunnerTest, AWrongKernelGetsNoSpeed) {
  device.dropped_k = 1;
  const Result result = run("shape=5x10x50");
  EXPECT_EQ(std::tuple(result.status, result.stage, result.time_s),
            std::tuple(Status::wrong, Stage::check, std::nullopt));
}

TEST_F(CaseRunnerTest, AKernelThatStopsWorkingOnceTimedIsWrong) {
  device.idles_in_batches = true;
  const Result result = run("shape=5x10x50");
  EXPECT_EQ(std::tuple(result.status, result.stage, result.time_s),
            std::tuple(Status::wrong, Stage::time, std::nullopt));
}

TEST_F(CaseRunnerTest, AnEmulatorChecksAStandInAndGivesNoTime) {
  info.mode = Mode::emulated;
  info.emulation_flops = 1;
  const Result result = run("shape=1x256003x3072");
  EXPECT_EQ(result.status, Status::pass) << result.message;
  EXPECT_EQ(result.checked_shape, "1x35x128");
  EXPECT_FALSE(result.time_s || result.gflops || result.load_s || result.first_launch_s);
}

TEST_F(CaseRunnerTest, TooLargeACaseAllocatesNothing) {
  EXPECT_EQ(run("shape=100000x100000x100000").status, Status::out_of_memory);
  EXPECT_EQ(device.allocations, 0);
}

}  // namespace
}  // namespace gemmbench
