#include <gtest/gtest.h>

#include "harness/check/random.h"
#include "harness/gemm/workload.h"
#include "tests/harness/check/model_kernel.h"

namespace gemmbench::testing {
namespace {

using check::Random;

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(std::ssize(choices))];
}

std::string random_types(Random& random) {
  const auto real = [&] {
    return pick(random, {"f32", "f16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m1",
                         "mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "nvfp4",
                         "e4m3fn:row", "e4m3fn:tensor", "bf16:row", "e2m1:tensor"});
  };
  const auto integer = [&] { return pick(random, {"i8", "u8", "i16", "i32"}); };
  const int kind = random.between(0, 9);
  if (kind < 2) {
    return pick(random, {"f32", "f64", "c32", "c64"});
  }
  const std::string a = kind == 2 ? integer() : real();
  const std::string b = kind == 2 ? integer() : real();
  return a + "," + b + "," +
         (kind == 2 ? "i32"
                    : pick(random, {"f32", "f32", "f16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz"}));
}

void scramble_strides(Problem& problem, Role role, Random& random) {
  Operand& operand = problem.operand(role);
  const bool packed = info(operand.type.element).bits < 8;
  operand.packing = packed ? pick(random, {Packing::k, Packing::mn}) : Packing::k;
  const CellGrid grid = cell_grid(problem, role);
  const bool rows_inner = random.sign() > 0;
  const int64_t inner = pick(random, {1, 1, 1, 2});
  const int64_t outer =
      inner * std::max<int64_t>(rows_inner ? grid.rows : grid.cols, 1) + pick(random, {0, 0, 3});
  operand.row_stride = rows_inner ? inner : outer;
  operand.col_stride = rows_inner ? outer : inner;
  operand.batch_stride =
      outer * std::max<int64_t>(rows_inner ? grid.cols : grid.rows, 1) + pick(random, {0, 5});
  operand.offset = pick(random, {0, 0, 1});
  if (role == Role::c) {
    return;
  }
  operand.conjugate = info(operand.type.element).is_complex() && random.sign() > 0;
  operand.batch_stride *= pick(random, {0, 1, 1});
  if (random.below(40) == 0) {
    (random.sign() > 0 ? operand.row_stride : operand.col_stride) = random.below(2);
  }
}

Problem random_problem(Random& random) {
  Problem problem = problem_of("m=1,n=1,k=1,types=" + random_types(random));
  problem.batch = pick(random, {1, 1, 1, 2, 5});
  problem.m = pick(random, {0, 1, 1, 2, 3, 7, 8, 17});
  problem.n = pick(random, {0, 1, 1, 2, 4, 5, 9, 18});
  problem.k = pick(random, {0, 1, 2, 3, 8, 16, 31, 32, 33, 64, 96, 130, 200, 515});
  const FormatInfo& output = info(problem.c.type.element);
  const auto scalar = [&](double usual) -> std::complex<double> {
    if (output.is_integer()) {
      return pick(random, {usual, 0.0, 1.0, -3.0, 100000.0});
    }
    return {pick(random, {usual, usual, usual, 0.0, 1.0, -1.0, 0.5, 0.7, -1.3, 1e-3, 300.0}),
            output.is_complex() ? pick(random, {0.0, 0.0, 1.0, -0.4}) : 0};
  };
  problem.alpha = scalar(1);
  problem.beta = scalar(0);
  for (const Role role : {Role::a, Role::b, Role::c}) {
    scramble_strides(problem, role, random);
  }
  return problem;
}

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
  expect_no_false_alarms(10000, 20000);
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
  const Model flushing{.load = [](const MatrixView& view, int, int64_t b, int64_t line, int64_t k) {
    const double value = view.value(b, line, k).real();
    return std::abs(value) < std::ldexp(1, 1 - info(view.type.element).bias) ? 0 : value;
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
