#include "backends/support/host_gemm/host_gemm.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <random>

#include "backends/support/host_gemm/engine_choice.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/workload.h"
#include "tests/backends/support/amx_model.h"
#include "tests/testing/host_rig.h"

namespace gemmbench {
namespace {

using ::testing::HasSubstr;

Problem problem_of(const std::string& text) {
  return parse_workload(parse_case(text)).problem;
}

/// The buffers of a problem, of exactly the sizes needed. Every byte starts as 0xff.
struct Buffers {
  explicit Buffers(const Problem& given) : problem(given) {
    for (const Role role : {Role::a, Role::b, Role::c}) {
      add(static_cast<Slot>(role), data_bytes(problem, role));
    }
    add(Slot::a_scales, scale_bytes(problem, Role::a));
    add(Slot::b_scales, scale_bytes(problem, Role::b));
  }
  void add(Slot slot, int64_t size) { addresses[slot] = bytes.emplace_back(size, 0xff).data(); }
  MatrixView view(Role role) const { return {problem, role, addresses}; }

  Problem problem;
  std::vector<std::vector<uint8_t>> bytes;
  Addresses addresses;
};

/// Integers take any value. Floats are small enough for every sum to be exact in any order.
void fill(const MatrixView& view, std::mt19937& random) {
  const bool integer = info(view.type.element).is_integer();
  for (int64_t batch = 0; batch < view.batches; ++batch) {
    for (int64_t line = 0; line < view.lines; ++line) {
      for (int64_t at = 0; at < view.length; ++at) {
        if (integer) {
          view.set_code(batch, line, at, random());
        } else {
          view.set_element(batch, line, at, static_cast<int>(random() % 9) - 4);
        }
      }
      const int64_t step = view.type.block > 0 ? view.type.block : view.length + 1;
      const int64_t end = view.type.block > 0 ? view.length : 1;
      for (int64_t at = 0; view.type.is_scaled() && at < end; at += step) {
        view.set_scale(batch, line, at, 1 << (random() % 3));
      }
    }
  }
}

std::vector<double> values_of(const MatrixView& view, int64_t batch) {
  std::vector<double> values;
  values.reserve(view.lines * view.length);
  for (int64_t i = 0; i < view.lines * view.length; ++i) {
    values.push_back(view.value(batch, i / view.length, i % view.length).real());
  }
  return values;
}

template <class Sum, class Element>
Sum dot(const double* a, const double* b, int64_t count) {
  Sum sum = 0;
  for (int64_t k = 0; k < count; ++k) {
    sum += static_cast<Sum>(static_cast<Element>(a[k]) * static_cast<Element>(b[k]));
  }
  return sum;
}

/// Writes the product into C by the definition.
void multiply_plainly(const Buffers& buffers) {
  const Problem& p = buffers.problem;
  const MatrixView c = buffers.view(Role::c);
  for (int64_t batch = 0; batch < p.batch; ++batch) {
    const auto a = values_of(buffers.view(Role::a), batch);
    const auto b = values_of(buffers.view(Role::b), batch);
    for (int64_t at = 0; at < p.m * p.n; ++at) {
      const int64_t i = at / p.n;
      const int64_t j = at % p.n;
      const double sum = info(c.type.element).is_integer()
                             ? dot<uint32_t, int64_t>(a.data() + i * p.k, b.data() + j * p.k, p.k)
                             : dot<double, double>(a.data() + i * p.k, b.data() + j * p.k, p.k);
      const double old = p.beta == 0.0 ? 0 : (p.beta * c.element(batch, i, j)).real();
      c.set_element(batch, i, j, p.alpha.real() * sum + old);
    }
  }
}

/// Runs the kernel, and compares all of C with the definition: padding too.
void expect_right_product(Buffers& buffers, HostGemm& gemm) {
  SCOPED_TRACE(to_case(buffers.problem) + " with " + gemm.description());
  std::vector<uint8_t>& c = buffers.bytes[static_cast<int>(Slot::c)];
  const std::vector<uint8_t> before = c;
  multiply_plainly(buffers);
  const std::vector<uint8_t> expected = c;
  std::ranges::copy(before, c.begin());
  gemm.run(buffers.addresses);

  const Format format = buffers.problem.c.type.element;
  const size_t width = info(format).cell_bytes();
  for (size_t at = 0; at < c.size(); at += width) {
    uint64_t got = 0;
    uint64_t wanted = 0;
    std::memcpy(&got, &c[at], width);
    std::memcpy(&wanted, &expected[at], width);
    if (got != wanted && !(std::isnan(decode(format, got)) && std::isnan(decode(format, wanted)))) {
      ASSERT_EQ(decode(format, got), decode(format, wanted)) << "at element " << at / width;
    }
  }
}

void expect_right_product(const Problem& problem, std::mt19937& random, int runs = 1) {
  Buffers buffers(problem);
  HostGemm gemm(problem, 1 + random() % 3);
  for (int run = 0; run < runs; ++run) {
    fill(buffers.view(Role::a), random);
    fill(buffers.view(Role::b), random);
    if (problem.beta != 0.0) {
      fill(buffers.view(Role::c), random);
    }
    expect_right_product(buffers, gemm);
  }
}

template <class Value>
Value pick(std::mt19937& random, std::initializer_list<Value> values) {
  return values.begin()[random() % values.size()];
}

std::string random_types(std::mt19937& random) {
  if (random() % 16 == 0) {
    return "f64";
  }
  if (random() % 4 == 0) {
    const auto integer = [&] { return pick(random, {"i8", "i8", "u8", "u8", "i16", "i32"}); };
    return fmt::format("{},{},i32", integer(), integer());
  }
  const auto real = [&] {
    return pick(random, {"f32", "f16", "bf16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz", "e2m1",
                         "mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "mxfp4",
                         "nvfp4", "e4m3fn:row", "e5m2:tensor"});
  };
  const char* a = real();
  const char* b = random() % 3 == 0 ? a : real();
  return fmt::format(
      "{},{},{}", a, b,
      pick(random, {"f32", "f32", "f32", "f32", "bf16", "f16", "e4m3fn", "e5m2fnuz"}));
}

Problem random_problem(std::mt19937& random, int least_k = 0, const char* types = nullptr) {
  const auto size = [&](std::initializer_list<int> limits) {
    return 1 + random() % pick(random, limits);
  };
  Problem problem = problem_of(fmt::format(
      "batch={},m={},n={},k={},types={},layout={},c_layout={},alpha={},beta={},a_packing={},"
      "b_packing={}",
      size({1, 1, 1, 3}), size({1, 4, 20, 70}), size({1, 4, 20, 70}),
      least_k + (random() % 2 == 0 ? size({3, 40, 200}) : 64 * size({3})),
      types != nullptr ? types : random_types(random),
      pick(random, {"nt", "nt", "nt", "nn", "tn", "tt"}), pick(random, {"n", "n", "t"}),
      pick(random, {1, 1, -2}), pick(random, {0, 0, 1, -3}), pick(random, {"k", "k", "k", "mn"}),
      pick(random, {"k", "k", "k", "mn"})));
  for (const Role role : {Role::a, Role::b, Role::c}) {
    Operand& operand = problem.operand(role);
    const int spread = pick(random, {1, 1, 1, 1, 1, 1, 2});
    (operand.transposed ? operand.col_stride : operand.row_stride) += pick(random, {0, 0, 3});
    operand.row_stride *= spread;
    operand.col_stride *= spread;
    const CellGrid grid = cell_grid(problem, role);
    const bool broadcast = role != Role::c && random() % 4 == 0;
    operand.batch_stride =
        broadcast ? 0 : std::max(grid.rows * operand.row_stride, grid.cols * operand.col_stride);
  }
  return problem;
}

class EachInstructionSet : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const bool modelled = std::string_view(GetParam()) == "amx_model";
    setenv("GEMMBENCH_CPU_ISA", modelled ? "avx512_bf16" : GetParam(), 1);
    host_gemm::stand_in_for_amx(modelled ? &host_gemm::amx_model_set : nullptr);
  }
  void TearDown() override {
    unsetenv("GEMMBENCH_CPU_ISA");
    host_gemm::stand_in_for_amx(nullptr);
  }

  std::mt19937 random_{static_cast<uint32_t>(std::strlen(GetParam()))};
};

TEST_P(EachInstructionSet, RandomProblemsAreExact) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    expect_right_product(random_problem(random_), random_, trial % 8 == 0 ? 2 : 1);
  }
}

TEST_P(EachInstructionSet, RandomProblemsInSlicesAreExact) {
  for (int found = 0; found < 12 && !HasFailure();) {
    const Problem problem = random_problem(random_, 4096);
    HostGemm gemm(problem, 2 + random_() % 7);
    if (gemm.description().find("slices") != std::string::npos) {
      Buffers buffers(problem);
      for (const Role role : {Role::a, Role::b, Role::c}) {
        fill(buffers.view(role), random_);
      }
      expect_right_product(buffers, gemm);
      ++found;
    }
  }
}

TEST_P(EachInstructionSet, ProblemsOfSeveralBlocksAreExact) {
  for (const char* text : {"m=20,n=50,k=14001,types=f32,beta=1",
                           "m=270,n=260,k=9,types=bf16",
                           "m=2,n=1100,k=600,types=f16,layout=nn",
                           "m=9,n=13,k=70001,types=i8",
                           "m=28,n=40,k=2203,types=i8",
                           "m=70,n=300,k=1100,types=f64,layout=nn",
                           "m=51,n=45,k=9,types=mxfp6_e2m3,layout=tn,b_packing=mn",
                           "m=1,n=1000,k=96,types=bf16,mxfp4",
                           "m=2,n=333,k=2880,types=mxfp8",
                           "m=1,n=215,k=1001,types=bf16,e5m2",
                           "batch=2,m=211,n=4,k=333,types=i8,beta=1",
                           "m=48,n=48,k=333,types=bf16,bf16,bf16",
                           "m=13,n=14,k=70016,types=mxfp4",
                           "m=50,n=70,k=192,types=mxfp4",
                           "m=3,n=500,k=700,types=bf16,mxfp4",
                           "m=53,n=60,k=1100,layout=tn",
                           "m=64,n=64,k=2100,types=i8,layout=nn",
                           "m=1,n=9000,k=40,types=bf16,layout=nn",
                           "m=128,n=128,k=33",
                           "m=16,n=100,k=9001,types=bf16",
                           "m=3,n=203,k=9003,types=i8,layout=nn",
                           "m=19,n=130,k=2203,types=i8,u8,layout=nn",
                           "m=2,n=131,k=3001,layout=nn,beta=1",
                           "batch=2,m=7,n=70,k=1203,types=bf16,layout=nn",
                           "m=300,n=5,k=900,types=i16,layout=tt",
                           "m=100,n=130,k=1100,types=bf16",
                           "m=64,n=96,k=4300,types=u8,i8",
                           "m=20,n=70,k=4448,types=bf16,mxfp4",
                           "m=40,n=70,k=600,types=bf16,layout=tn"}) {
    expect_right_product(problem_of(text), random_);
  }
}

void expect_to_keep_contract(const Problem& problem, uint64_t seed) {
  HostGemm gemm(problem, 1 + seed % 4);
  const Verdict verdict = testing::verify(problem, gemm.contract(),
                                          [&](const Addresses& addresses) { gemm.run(addresses); },
                                          {.seed = seed, .repeat = 1});
  EXPECT_TRUE(verdict.right) << to_case(problem) << " with " << gemm.description() << ", seed "
                             << seed << ": " << verdict.message;
}

TEST_P(EachInstructionSet, RandomProblemsKeepTheirContract) {
  for (int trial = 0; trial < 60; ++trial) {
    const Problem problem = random_problem(random_);
    expect_to_keep_contract(problem, random_());
  }
}

TEST_P(EachInstructionSet, WideProblemsKeepTheirContract) {
  for (int trial = 0; trial < 90; ++trial) {
    Problem problem = random_problem(random_, trial % 15 == 0 ? 4096 : 0,
                                     std::array{"f64", "c32", "c64"}[trial / 30]);
    if (info(problem.a.type.element).is_complex()) {
      problem.a.conjugate = random_() % 2 == 0;
      problem.b.conjugate = random_() % 2 == 0;
      problem.alpha *= std::complex<double>(1, random_() % 2);
      problem.beta *= std::complex<double>(1, random_() % 2);
    }
    expect_to_keep_contract(problem, random_());
  }
}

TEST_P(EachInstructionSet, LongSumsKeepTheirContract) {
  for (const char* types :
       {"f32", "bf16", "f16", "u8,i8", "bf16,mxfp4", "mxfp4", "mxfp8", "nvfp4"}) {
    expect_to_keep_contract(problem_of(fmt::format("m=12,n=18,k=4096,types={}", types)), random_());
  }
}

TEST_P(EachInstructionSet, EmptySumsLeaveBetaTimesC) {
  for (const char* text : {"m=9,n=20,k=0,beta=2", "m=9,n=20,k=0,types=i8,layout=nn",
                           "m=9,n=20,k=0,types=mxfp4", "m=0,n=3,k=4", "m=3,n=0,k=4"}) {
    expect_right_product(problem_of(text), random_);
  }
}

// Column j of B holds the code j at one k and zeros elsewhere, so C shows each code's value.
TEST_P(EachInstructionSet, EveryCodeKeepsItsValueAndScalesOfNaNSpread) {
  for (const char* type : {"e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "mxfp8_e4m3", "mxfp8_e5m2",
                           "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "nvfp4"}) {
    for (const char* rest : {"m=1,types=bf16", "m=2,types=bf16", "m=4,types=bf16", "m=1,types=f32",
                             "m=9,types=mxfp4", "layout=nn,m=1,types=bf16"}) {
      Buffers buffers(problem_of(fmt::format("n=258,k=64,{},{}", rest, type)));
      fill(buffers.view(Role::a), random_);
      const MatrixView b = buffers.view(Role::b);
      for (int64_t at = 0; at < b.lines * b.length; ++at) {
        const int64_t line = at / b.length;
        const int64_t k = at % b.length;
        b.set_code(0, line, k, k == line * 7 % b.length ? line : 0);
        if (b.type.is_scaled()) {
          b.set_scale(0, line, k, line == 257 ? NAN : std::ldexp(1.25, (line + k / 16) % 13 - 6));
        }
      }
      HostGemm gemm(buffers.problem, 1);
      expect_right_product(buffers, gemm);
    }
  }
}

// An element of A times an unscaled code would overflow or be flushed; with the scale it does not.
TEST_P(EachInstructionSet, ScalesBringExtremeProductsBackIntoRange) {
  for (const char* type : {"mxfp4", "mxfp8_e4m3", "mxfp8_e5m2"}) {
    for (int exponent = -126; exponent <= 127; ++exponent) {
      Buffers buffers(problem_of(fmt::format("m=1,n=6,k=32,types=bf16,{}", type)));
      const MatrixView b = buffers.view(Role::b);
      for (int64_t k = 0; k < b.length; ++k) {
        buffers.view(Role::a).set_element(0, 0, k, std::ldexp(1, exponent));
        for (int64_t line = 0; line < b.lines; ++line) {
          b.set_element(0, line, k,
                        line % 2 == 0 ? info(b.type.element).max : decode(b.type.element, 1));
          b.set_scale(0, line, k, std::ldexp(1, -exponent / 2));
        }
      }
      HostGemm gemm(buffers.problem, 1);
      expect_right_product(buffers, gemm);
    }
  }
}

TEST_P(EachInstructionSet, NarrowOutputsRoundToNearestEven) {
  for (const char* type : {"bf16", "f16", "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"}) {
    Buffers buffers(problem_of(fmt::format("m=1,n=6000,k=1,types=f32,f32,{}", type)));
    buffers.view(Role::a).set_element(0, 0, 0, 1);
    const MatrixView b = buffers.view(Role::b);
    for (int64_t line = 0; line < b.lines; ++line) {
      // Few significant bits make many ties.
      const int significand = static_cast<int>(random_() % 16384) >> random_() % 12;
      const double value = std::ldexp(significand, static_cast<int>(random_() % 48) - 36);
      b.set_element(0, line, 0, line % 2 == 0 ? value : -value);
    }
    b.set_element(0, 0, 0, NAN);
    b.set_element(0, 1, 0, -INFINITY);
    HostGemm gemm(buffers.problem, 1);
    expect_right_product(buffers, gemm);
  }
}

INSTANTIATE_TEST_SUITE_P(HostGemm, EachInstructionSet,
                         ::testing::Values("portable", "avx2", "avx512", "avx512_vnni",
                                           "avx512_bf16", "amx", "amx_model"),
                         [](const auto& level) { return level.param; });

TEST(HostGemm, TheEnvironmentCapsTheInstructionSet) {
  const Problem problem = problem_of("m=4,n=4,k=4,types=bf16");
  setenv("GEMMBENCH_CPU_ISA", "Portable", 1);
  EXPECT_THAT(HostGemm(problem, 1).description(), HasSubstr("portable f32"));
  EXPECT_FALSE(HostGemm(problem, 1).contract().flushes_subnormals);
  setenv("GEMMBENCH_CPU_ISA", "avx52", 1);
  EXPECT_THROW(HostGemm(problem, 1), InputError);
  unsetenv("GEMMBENCH_CPU_ISA");
}

TEST(HostGemm, SlicesKOnlyWhereThreadsWouldRepeatMuchPacking) {
  const auto plan = [](const char* text) { return HostGemm(problem_of(text), 2).description(); };
  EXPECT_THAT(plan("m=32,n=32,k=65536"), HasSubstr("K in 2 slices"));
  EXPECT_THAT(plan("m=1,n=24576,k=3072"), Not(HasSubstr("slices")));
  EXPECT_THAT(plan("m=1,n=24576,k=3072,layout=nn"), HasSubstr("B swept"));
}

// The slices' sums would take over 100 GiB, beside 1 GiB of C and 8 MiB of operands.
TEST(HostGemm, DoesNotSliceKIfTheSumsWouldOutgrowBroadcastOperands) {
  const Problem problem =
      problem_of("m=1,n=536870912,k=4194304,types=e5m2,e5m2,f16,b_col_stride=0");
  EXPECT_THAT(HostGemm(problem, 256).description(), Not(HasSubstr("slices")));
}

TEST(HostGemm, RefusesTypesThatItLacksByName) {
  const Problem problem = problem_of("m=4,n=4,k=4,types=i4");
  EXPECT_THAT(host_gemm_refusal(problem).value_or(""), HasSubstr("i4"));
  EXPECT_THROW(HostGemm(problem, 1), Unsupported);
  EXPECT_EQ(host_peak_flops(problem, 1), 0);
  EXPECT_GT(host_peak_flops(problem_of("m=4,n=4,k=4"), 1), 0);
}

}  // namespace
}  // namespace gemmbench
