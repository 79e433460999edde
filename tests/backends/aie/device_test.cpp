#include <gmock/gmock.h>

#include "backends/aie/aie_backend.h"
#include "tests/backends/aie/cases.h"
#include "tests/testing/environment.h"

namespace gemmbench::aie {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// A backend that looks for NPUs in a folder of the test's own.
class AieDevice : public ::testing::Test {
 protected:
  void add_accelerator(const std::string& name, const std::string& driver, const char* pci_id) {
    fs::create_directories(scratch_ / name / "device");
    fs::create_symlink("../../drivers/" + driver, scratch_ / name / "device/driver");
    testing::write_text(scratch_ / name / "device/device", pci_id);
  }

  std::unique_ptr<Device> open(const char* target = "npu1") {
    return backend_->open({.target = target}, "emulated");
  }

  Plan plan(const Problem& problem, const Problem* stands_for = nullptr) {
    facts_ = {};
    return open()->plan(problem, stands_for, {.kernel = "whole_array"}, facts_);
  }

  template <typename Value>
  Value fact(const std::string& column) const {
    return std::get<Value>(std::map(facts_.entries.begin(), facts_.entries.end()).at(column));
  }

  testing::Scratch scratch_;
  std::unique_ptr<Backend> backend_ = make_backend(scratch_.path());
  Facts facts_;
};

TEST_F(AieDevice, IsTheModelWhereThereIsNoNpu) {
  add_accelerator("accel0", "intel_vpu", "0x7d1d\n");
  const std::vector<DeviceInfo> devices = backend_->devices({});
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0].id, "emulated");
  EXPECT_EQ(devices[0].mode, Mode::emulated);
  EXPECT_EQ(make_backend(scratch_ / "absent")->devices({}), devices);
}

TEST_F(AieDevice, ListsAnNpuAsHardwareWithItsProblem) {
  add_accelerator("accel0", "amdxdna", "0x1502\n");
  const std::vector<DeviceInfo> devices = backend_->devices({});
  ASSERT_EQ(devices.size(), 3);
  EXPECT_EQ(devices[0].mode, Mode::hardware);
  EXPECT_THAT(devices[0].problem, HasSubstr("--device emulated"));
  EXPECT_EQ(devices[1].target, "npu1");
  EXPECT_THROW(backend_->open({}, "0"), std::runtime_error);
}

TEST_F(AieDevice, KnowsEachToolchainsNameForATarget) {
  for (const char* name : {"npu", "npu1_4col", "RyzenAI-npu1", "NPU Phoenix"}) {
    EXPECT_EQ(backend_->devices({.target = name})[0].target, "npu1") << name;
  }
  for (const char* name : {"npu2", "NPU4", "RyzenAI-npu6", "NPU Strix Halo"}) {
    EXPECT_EQ(backend_->devices({.target = name})[0].target, "npu2") << name;
  }
  EXPECT_THAT([&] { open("phenix"); }, ThrowsMessage<InputError>(HasSubstr("phoenix")));
}

TEST_F(AieDevice, ExplainsAnIllegalShapeAndPlansIt) {
  plan(problem_of("1x256000x3072", "f32"));
  EXPECT_EQ(fact<double>("legal_as_is"), 0);
  EXPECT_THAT(fact<std::string>("illegal_reason"), HasSubstr("N=256000"));
  EXPECT_THAT(fact<std::string>("plan"), HasSubstr("f32 as 3 bf16 pieces, 6 products"));
  EXPECT_LE(fact<double>("local_memory_bytes"), 64 << 10);
  EXPECT_LE(fact<double>("l2_bytes"), 512 << 10);
  // Three bf16 copies of B must cross a 28 GB/s interface.
  EXPECT_GT(fact<double>("time_bound_s"), 3 * 2 * 256000.0 * 3072 / 28e9);
}

TEST_F(AieDevice, GivesAStandInTheTilingOfTheFullProblem) {
  const Problem full = problem_of("16x256000x3072", "i32");
  const Plan whole = plan(full);
  const Plan smaller = plan(resized(full, whole.check_shape.value()), &full);
  EXPECT_EQ(smaller.settings, whole.settings);
  EXPECT_FALSE(smaller.check_shape);
}

TEST_F(AieDevice, PlansF64AsBytesAndFlushesNothing) {
  EXPECT_EQ(plan(problem_of("64x64x64", "f64")).contract, Contract{});
  EXPECT_THAT(fact<std::string>("illegal_reason"), HasSubstr("no f64 input"));
  EXPECT_THAT(fact<std::string>("plan"), HasSubstr("f64 as 8 i8 pieces, 64 products"));
}

TEST_F(AieDevice, RefusesToLoadAnIllegalPlan) {
  const Problem problem = problem_of("1x256000x3072", "bf16");
  Plan illegal = plan(problem);
  illegal.settings["chunk_n"] = "256000";
  EXPECT_THAT([&] { open()->load(problem, illegal, facts_); },
              ThrowsMessage<std::runtime_error>(HasSubstr("shim descriptor")));
  illegal.settings["tile_m"] = "0";
  EXPECT_THROW(open()->load(problem, illegal, facts_), InputError);
}

}  // namespace
}  // namespace gemmbench::aie
