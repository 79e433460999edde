#include "harness/run/module.h"

#include <gmock/gmock.h>

#include "harness/gemm/workload.h"
#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

const DeviceInfo listed{"0",  "name", "target", "driver", Mode::emulated, "problem", {"A=b"},
                        true, 1,      2,        3};

/// Gives back what it is sent, so that anything lost on either crossing shows.
class EchoDevice : public Device {
 public:
  std::vector<std::string> kernels(const Problem& problem) override { return {to_case(problem)}; }
  Plan plan(const Problem& /*problem*/, const Problem* stands_for, Plan draft,
            Facts& facts) override {
    facts.text("plan", "kept");
    if (stands_for != nullptr) {
      throw Unsupported(to_string(stands_for->shape()));
    }
    return draft;
  }
  std::unique_ptr<Program> load(const Problem& /*problem*/, const Plan& /*plan*/,
                                Facts& /*facts*/) override {
    throw std::bad_alloc();
  }
};

class EchoBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& /*options*/) override { return {listed}; }
  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& /*id*/) override {
    if (!options.target.empty()) {
      throw InputError(options.target);
    }
    return std::make_unique<EchoDevice>();
  }
};

Module echo() {
  return Module(export_backend("echo", std::make_unique<EchoBackend>()));
}

TEST(Module, DevicesAndProblemsCrossWhole) {
  const std::string text =
      "shape=2x3x4x64,types=mxfp4,nvfp4,f16,layout=hn,alpha=2,beta=3,a_offset=1,b_packing=mn,b_"
      "constant=true";
  EXPECT_THAT(echo().devices({}), ::testing::ElementsAre(listed));
  EXPECT_THAT(echo().open({}, "0")->kernels(parse_workload(parse_case(text)).problem),
              ::testing::ElementsAre(text));
}

TEST(Module, PlansCrossWhole) {
  const Plan plan{.kernel = "k",
                  .contract = {14, 32, 128, 8, true, false},
                  .tile = {2, 3, 4},
                  .check_shape = Shape{1, 2, 3, 4},
                  .prepacked_bytes = 5,
                  .workspaces = {{{6, true}, {7, false}}},
                  .jobs = {{.command = {"cc", "x"},
                            .files = {{"x", "y"}},
                            .ir_pattern = "*.ll",
                            .binary = "out"}},
                  .launches = {{0,
                                "entry",
                                {1, 2, 3},
                                {4, 5, 6},
                                {7, 8, 9},
                                10,
                                {{Argument::Kind::buffer, Slot::c, 4, {11}}},
                                true}},
                  .settings = {{"key", "value"}}};
  Facts facts;
  EXPECT_EQ(echo().open({}, "0")->plan({}, nullptr, plan, facts), plan);
}

TEST(Module, ErrorsKeepTheirKindAndTheFactsBeforeThem) {
  const auto device = echo().open({}, "0");
  const Problem full{.m = 7, .n = 8, .k = 9};
  Facts facts;
  EXPECT_THAT([&] { device->plan({}, &full, {}, facts); },
              testing::is_refused<Unsupported>("7x8x9"));
  EXPECT_EQ(facts.entries.size(), 1);
  EXPECT_THROW(device->load({}, {}, facts), OutOfMemory);
  EXPECT_THAT([] { echo().open({.target = "gfx0"}, "0"); }, testing::is_refused("gfx0"));
}

TEST(Module, AnotherVersionOrAnotherLibraryIsRefused) {
  const gb_backend future{.size = sizeof(gb_backend), .abi_version = GB_ABI_VERSION + 1};
  EXPECT_THAT([&] { const Module module(&future); }, testing::is_refused("rebuild"));
  EXPECT_THAT([] { const Module module("libm.so.6"); },
              testing::is_refused("not a gemmbench module"));
}

}  // namespace
}  // namespace gemmbench
