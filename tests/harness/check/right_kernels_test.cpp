#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/gemm/workload.h"
#include "harness/selftest/model_kernel.h"
#include "harness/selftest/random_problem.h"
#include "tests/testing/host_rig.h"

namespace gemmbench::testing {
namespace {

using namespace selftest;
using check::Random;

Model random_model(const Problem& problem, Random& random) {
  Model model{
      .order = pick(random, {Model::Order::forward, Model::Order::backward, Model::Order::split})};
  const FormatInfo& output = info(problem.c.type.element);
  if (output.bits <= 32 && random.below(3) == 0) {
    model.arithmetic = pick<Contract>(
        random, {{24, 1}, {24, 16}, {14, 32}, {14, 32, 128}, {11}, {.partial_sum_bits = 8}});
  } else {
    model.scales_first = random.below(3) == 0;
  }
  return model;
}

void expect_no_false_alarms(uint64_t first_seed, uint64_t count) {
  int alarms = 0;
  for (uint64_t seed = first_seed; seed < first_seed + count && alarms < 10; ++seed) {
    Random random(seed);
    const Problem problem = random_problem(random);
    const Model model = random_model(problem, random);
    const Verdict verdict =
        verify(problem, model.arithmetic, make_kernel(problem, model), {.seed = seed, .repeat = 1},
               pick(random, {HostRig::Memory::shared, HostRig::Memory::separate}));
    alarms += verdict.right ? 0 : 1;
    EXPECT_TRUE(verdict.right) << "seed " << seed << ": " << to_case(problem) << " under "
                               << to_string(model.arithmetic) << ": " << verdict.message;
  }
}

TEST(RightKernels, PassOnRandomProblems) {
  expect_no_false_alarms(0, 1500);
}

TEST(RightKernelsFull, PassOnManyRandomProblems) {
  expect_no_false_alarms(10000, 10000);
}

TEST(RightKernels, PassOnLongChainsUnderEachContract) {
  for (const char* types : {"f16,f16,f16", "e4m3fn,e4m3fn,e4m3fn", "mxfp4,mxfp4,f32"}) {
    for (const Contract contract :
         {Contract{}, {24, 1}, {24, 16}, {14, 32}, {14, 32, 128}, {11}, {8}}) {
      const Problem problem = problem_of(fmt::format("m=2,n=2,k=36864,types={}", types));
      const Verdict verdict = verify(problem, contract, make_kernel(problem, {contract}));
      EXPECT_TRUE(verdict.right) << types << " " << to_string(contract) << ": " << verdict.message;
    }
  }
}

TEST(RightKernels, PassOnShapesThatNeedSeveralStripsOrThreads) {
  for (const char* text :
       {"m=1,n=2,k=200001,types=mxfp8,nvfp4", "m=2,n=1,k=200000,types=u8,u8,i32",
        "m=13,n=1100,k=70,types=bf16,mxfp4,bf16,layout=nn", "m=1,n=1100,k=1030,types=f32",
        "m=1030,n=14,k=40,types=c32,layout=hn,c_layout=t,beta=2", "batch=70000,m=1,n=1,k=1"}) {
    const Problem problem = problem_of(text);
    const Verdict verdict =
        verify(problem, {}, make_kernel(problem), {}, HostRig::Memory::separate);
    EXPECT_TRUE(verdict.right) << text << ": " << verdict.message;
  }
}

TEST(RightKernels, MayFlushSubnormalsIfTheySaySo) {
  const Problem problem = problem_of("m=9,n=9,k=64,types=e4m3fn,f16");
  const Model flushing{.load = [](const Input& x) {
    const double value = x.value().real();
    return std::abs(value) < std::ldexp(1, 1 - info(x.view.type.element).bias) ? 0 : value;
  }};
  EXPECT_TRUE(verify(problem, {.flushes_subnormals = true}, make_kernel(problem, flushing)).right);
  EXPECT_FALSE(verify(problem, {}, make_kernel(problem, flushing)).right);
}

TEST(EffectiveBits, TellAccumulatorsApartBehindANarrowOutput) {
  const Problem problem = problem_of("m=8,n=8,k=4096,types=f32,f32,bf16");
  // A chain of K roundings to p bits loses about log2(sqrt(K)) = 6 bits, less 2 for the mean error.
  for (const int bits : {24, 11}) {
    HostRig rig(problem, make_kernel(problem, {.arithmetic = {bits}}));
    const Verdict verdict = Verification(problem, {bits}, {}, rig).check();
    ASSERT_TRUE(verdict.right) << verdict.message;
    EXPECT_NEAR(verdict.effective_bits.value_or(0), bits - 4, 1.5);
  }
}

TEST(Cost, LargeProblemsTakeTwoLaunches) {
  const Problem problem = problem_of("m=16,n=8192,k=64,types=f32");
  HostRig rig(problem, make_kernel(problem));
  ASSERT_TRUE(Verification(problem, {}, {.repeat = 1}, rig).check().right);
  EXPECT_EQ(rig.launches(), 2);
}

}  // namespace
}  // namespace gemmbench::testing
