#include <gmock/gmock.h>

#include <random>

#include "backends/aie/emulator/emulated_device.h"
#include "tests/backends/aie/cases.h"
#include "tests/testing/host_rig.h"

namespace gemmbench::aie {
namespace {

/// Plans and loads `problem`, and takes it through the harness's whole check.
void expect_verified(const char* target, const Problem& problem, uint64_t seed) {
  const auto device = make_emulated_device(find_array(target), {.threads = 1});
  Facts facts;
  const Plan plan = device->plan(problem, nullptr, {.kernel = "whole_array"}, facts);
  const auto program = device->load(problem, plan, facts);
  const auto kernel = [&](const Addresses& addresses) {
    double seconds = 0;
    program->launch({&addresses, 1}, {&seconds, 1}, facts);
  };
  const Verdict verdict = testing::verify(problem, plan.contract, kernel, {.seed = seed});
  EXPECT_TRUE(verdict.right) << target << ' ' << to_case(problem) << " seed " << seed << ": "
                             << verdict.message;
}

void expect_random_problems_verified(uint64_t seed, size_t count) {
  const char* types[] = {"f32",         "f16",         "bf16",   "bf16,bf16,bf16",
                         "f16,f16,f16", "f32,bf16",    "e4m3fn", "e5m2,e4m3fnuz,e4m3fn",
                         "e4m3fn:row",  "e5m2:tensor", "mxfp8",  "bf16,mxfp4",
                         "mxfp4",       "mxfp6_e3m2",  "nvfp4",  "e2m1,mxfp8_e5m2",
                         "i8",          "u8,i8",       "u8",     "i16",
                         "i32",         "c32",         "f64",    "c64"};
  const char* forms[] = {"layout=nt", "layout=nn,alpha=2,beta=1", "layout=tn,c_layout=t",
                         "layout=tt,beta=-2", "b_batch_stride=0,a_offset=1,c_offset=3"};
  std::mt19937_64 random(seed);
  const auto up_to = [&](uint64_t most) { return static_cast<int64_t>(1 + random() % most); };
  for (size_t trial = 0; trial < count; ++trial) {
    const Shape shape{up_to(2), up_to(trial % 3 == 0 ? 2 : 90), up_to(150), up_to(300)};
    const char* target = random() % 2 == 0 ? "npu1" : "npu2";
    const char* form = forms[random() % std::size(forms)];
    expect_verified(target, problem_of(to_string(shape), types[trial % std::size(types)], form),
                    seed + trial);
  }
}

TEST(AieVerification, RandomProblemsMeetTheirContracts) {
  expect_random_problems_verified(1, 96);
}

TEST(AieVerificationFull, RandomProblemsMeetTheirContracts) {
  expect_random_problems_verified(1000, 1100);
}

TEST(AieVerification, SumsLongerThanOneLaunchAreRight) {
  expect_verified("npu1", problem_of("2x3x140000", "u8"), 1);
  expect_verified("npu2", problem_of("2x3x140000", "f32"), 1);
  expect_verified("npu2", problem_of("1x2x140000", "f64"), 1);
}

}  // namespace
}  // namespace gemmbench::aie
