#include "harness/selftest/faults.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "harness/check/findings.h"
#include "harness/check/strips.h"
#include "harness/gemm/workload.h"
#include "harness/selftest/random_problem.h"
#include "tests/testing/host_rig.h"

namespace gemmbench::testing {
namespace {

using namespace selftest;
using ::testing::HasSubstr;
using View = const MatrixView&;

/// Expects one of `fills` to catch the kernel, under each of several seeds.
void expect_caught(const Problem& problem, const HostKernel& kernel, std::string_view fills,
                   const Contract& declared = {}) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const Verdict verdict =
        verify(problem, declared, kernel, {.seed = seed}, HostRig::Memory::separate);
    ASSERT_FALSE(verdict.right) << types_of(problem) << ", seed " << seed;
    EXPECT_THAT(std::string(fills), HasSubstr(verdict.fill)) << verdict.message;
  }
}

void expect_caught(std::string_view text, const Model& model, std::string_view fills,
                   const Contract& declared = {}) {
  expect_caught(problem_of(text), make_kernel(problem_of(text), model), fills, declared);
}

Model mapping_inputs(const std::function<double(double)>& map) {
  return {.load = [=](const Input& x) { return map(x.element()) * x.scale(); }};
}

HostKernel followed_by(const Problem& problem, const HostKernel& extra) {
  return [extra, kernel = make_kernel(problem)](const Addresses& addresses) {
    kernel(addresses);
    extra(addresses);
  };
}

TEST(Faults, OneMissingProductInOneRowIsCaughtInEveryType) {
  const Model model{
      .load = [](const Input& x) { return x.of_a && x.line == 2 && x.k == 777 ? 0.0 : x.value(); }};
  for (const char* rest : {"bf16,bf16,bf16", "e4m3fn,e4m3fn,e4m3fn", "mxfp4", "bf16,nvfp4", "u8,i8",
                           "i32", "c32", "f64", "e4m3fn:row", "f32,alpha=0.7,beta=-1.3"}) {
    expect_caught(fmt::format("m=4,n=3,k=3000,types={}", rest), model, "E");
  }
}

TEST(Faults, OneMissingProductIsCaughtOnRandomProblems) {
  int tried = 0;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    check::Random random(seed);
    Problem problem = random_problem(random);
    // Data can only be scaled so far to bring a product into the range of a narrow output.
    const bool narrow = info(problem.c.type.element).exponent_bits < 8;
    const double alpha = std::abs(problem.alpha);
    const bool may_hide = narrow && (alpha > 4 || alpha < 0.25 || std::abs(problem.beta) > 4);
    if (flops(problem) == 0 || problem.alpha == 0.0 || may_hide) {
      continue;
    }
    const int64_t row = random.below(problem.m);
    const int64_t lost = random.below(problem.k);
    const Model model{.load = [=](const Input& x) {
      return x.of_a && x.line == row && x.k == lost ? 0.0 : x.value();
    }};
    ++tried;
    const bool aliased =
        check::is_tangled({problem, Role::a, {}}) || check::is_tangled({problem, Role::b, {}});
    EXPECT_TRUE(
        aliased ||
        verify(problem, {}, make_kernel(problem, model), {.seed = seed, .repeat = 1}).fill == "E")
        << "seed " << seed << ": " << to_case(problem);
  }
  EXPECT_GT(tried, 1000);
}

TEST(Faults, OneWrongElementIsLocatedOutsideAnySample) {
  const Problem problem = problem_of("m=300,n=1100,k=4");
  const Model model{.finish = [](const Output& c, double x) {
    return c.row == 123 && c.col == 1050 ? x + 1 : x;
  }};
  HostRig rig(problem, make_kernel(problem, model));
  Verification verification(problem, {}, {}, rig);
  EXPECT_THAT(verification.check().message, HasSubstr("1 of 330000 values are wrong: C[123,1050]"));
  const check::Findings& findings = verification.findings();
  EXPECT_EQ(std::ranges::count(findings.rows, true), 1);
  EXPECT_TRUE(findings.rows[123] && findings.cols[1050]);
}

TEST(Faults, WrongScalesAreCaught) {
  const auto scaled_by = [](const std::function<double(View, int64_t, int64_t)>& scale) {
    return Model{.load = [=](const Input& x) { return x.element() * scale(x.view, x.line, x.k); }};
  };
  for (const char* types : {"mxfp8", "nvfp4", "bf16,mxfp4", "e4m3fn:row", "e4m3fn:tensor"}) {
    expect_caught(fmt::format("m=8,n=8,k=256,types={}", types),
                  scaled_by([](View, int64_t, int64_t) { return 1; }), "E");
  }
  expect_caught("m=8,n=8,k=256,types=mxfp8", scaled_by([](View view, int64_t line, int64_t k) {
                  return view.scale(0, line, (k + 32) % 256);
                }),
                "E");
  expect_caught("m=8,n=8,k=64,types=e4m3fn:row", scaled_by([](View view, int64_t line, int64_t k) {
                  return round_bits(view.scale(0, line, k), 8);
                }),
                "N");
}

TEST(Faults, MisreadCodesAreCaught) {
  for (const double code : {0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0}) {
    expect_caught("m=4,n=4,k=512,types=mxfp4",
                  mapping_inputs([=](double x) { return std::abs(x) == code ? x * 0.75 : x; }),
                  "E");
  }
}

TEST(Faults, IgnoredPartsOfTheProblemAreCaught) {
  const std::vector<std::pair<const char*, const char*>> asked_and_done{
      {"types=c32,layout=jn", "types=c32,layout=nn"},
      {"beta=1", "beta=0"},
      {"beta=0", "beta=1e-30"},
      {"alpha=0.7", "alpha=0.7001"},
      {"alpha=0,beta=2", "alpha=0,beta=1"},
      {"lda=40", "lda=33"},
      {"batch=2", "batch=2,b_batch_stride=0"},
      {"batch=2", "batch=1"}};
  for (const auto& [asked, done] : asked_and_done) {
    SCOPED_TRACE(asked);
    expect_caught(problem_of(fmt::format("m=5,n=6,k=33,{}", asked)),
                  make_kernel(problem_of(fmt::format("m=5,n=6,k=33,{}", done))), "EN");
  }
}

TEST(Faults, LostPrecisionIsCaught) {
  const Model tf32 = mapping_inputs([](double x) { return round_bits(x, 11); });
  expect_caught("m=4,n=4,k=512", tf32, "N");
  expect_caught("m=2,n=2,k=36864", tf32, "NSH", {24, 1});
  expect_caught("m=8,n=8,k=512,types=f16,f16,f16", {.arithmetic = {11}}, "E");
  expect_caught("m=8,n=8,k=512,types=e4m3fn", {.arithmetic = {14, 32, 128}}, "E");
  expect_caught("m=2,n=2,k=36864,types=e4m3fn", {.arithmetic = {14, 32, 128}}, "E", {24, 16});
  expect_caught("m=8,n=8,k=512,types=bf16,bf16,bf16",
                {.arithmetic = {.partial_sum_bits = 8}, .order = Model::Order::split}, "E");
  expect_caught("m=8,n=8,k=64,types=f64", {.arithmetic = {24}}, "N");
}

TEST(Faults, WrongRoundingOfTheOutputIsCaught) {
  const auto finishing = [](const std::function<double(double)>& finish) {
    return Model{.finish = [=](const Output&, double x) { return finish(x); }};
  };
  expect_caught("m=16,n=16,k=512,types=bf16,bf16,bf16",
                finishing([](double x) { return round_bits(x * (1 + 0x1p-40), 8); }), "RH");
  Model truncating = finishing([](double x) { return truncate_bits(x, 4); });
  truncating.arithmetic = {14, 32};
  expect_caught("m=8,n=8,k=4096,types=e4m3fn,e4m3fn,e4m3fn", truncating, "NSR", {14, 32});
}

TEST(Faults, MishandledSpecialValuesAreCaught) {
  for (const char* shape : {"m=8,n=8", "m=1,n=8"}) {
    expect_caught(fmt::format("{},k=64,types=bf16", shape),
                  mapping_inputs([](double x) { return std::abs(x) < 0x1p-126 ? 0 : x; }), "H");
    expect_caught(fmt::format("{},k=64,types=f16", shape),
                  mapping_inputs([](double x) { return std::isnan(x) ? 65504 : x; }), "X");
  }
  const Model finite_scales{
      .load = [](const Input& x) { return x.element() * std::fmin(x.scale(), 0x1p128); }};
  expect_caught("m=8,n=8,k=64,types=mxfp4", finite_scales, "X");
}

TEST(Faults, IntegerShortcutsAreCaught) {
  expect_caught("m=4,n=4,k=4096,types=u8,i8",
                {.finish = [](const Output&, double x) { return round_bits(x, 24); }}, "ER");
  expect_caught("m=4,n=4,k=64,types=i32",
                mapping_inputs([](double x) { return round_bits(x, 24); }), "N");
}

/// No sample is likely to hold an element of this tile.
bool in_one_tile(const Output& c) {
  return c.row / 6 == 7 && c.col / 6 == 9;
}

TEST(Faults, IntegerShortcutsInOneTileAreCaught) {
  const Model in_f32{.finish = [](const Output&, double x) { return round_bits(x, 24); },
                     .only = in_one_tile};
  expect_caught("m=48,n=60,k=1400,types=i8", in_f32, "E");
  expect_caught("m=48,n=60,k=700,types=u8,i8", in_f32, "E");
  expect_caught("m=48,n=60,k=2,types=u8,i8", {.dot = saturating_pairs, .only = in_one_tile}, "E");
  Model lowest_code = mapping_inputs([](double x) { return std::max(x, -127.0); });
  lowest_code.only = in_one_tile;
  expect_caught("m=48,n=60,k=300,types=i8", lowest_code, "E");
}

TEST(Faults, SumsThatSaturateInsteadOfWrappingAreCaught) {
  const Model saturating{.dot = [](Line a, Line b) {
    const Complex sum = std::inner_product(a.begin(), a.end(), b.begin(), Complex());
    return std::clamp<double>(sum.real(), INT32_MIN, INT32_MAX);
  }};
  expect_caught("m=4,n=4,k=8,types=i32", saturating, "EN");
  expect_caught("m=4,n=4,k=8,types=i16", saturating, "ENR");
  expect_caught("m=1,n=1,k=270000,types=u8,i8", saturating, "ER");
}

TEST(Faults, SkippingMostOfKIsCaughtUnderEveryContract) {
  const std::vector<std::function<bool(int64_t)>> kept{[](int64_t k) { return k < 64; },
                                                       [](int64_t k) { return k >= 4032; },
                                                       [](int64_t k) { return k % 64 == 0; }};
  for (const auto& keeps : kept) {
    const Model model{.load = [&](const Input& x) { return keeps(x.k) ? x.value() : 0; }};
    for (const char* types : {"bf16,bf16,bf16", "mxfp4,mxfp4,e5m2", "i8"}) {
      for (const Contract declared : {Contract{}, {14, 32}, {8}}) {
        expect_caught(fmt::format("m=2,n=2,k=4096,types={}", types), model, "E", declared);
      }
    }
  }
}

TEST(Faults, SkippingAllButTheLastStretchOfALongKIsCaught) {
  const Model model{.load = [](const Input& x) { return x.k < 98304 ? 0 : x.value(); }};
  expect_caught("m=1,n=2,k=98400,types=bf16", model, "EN");
}

TEST(Faults, ALongKGetsTheSampledFills) {
  expect_caught("m=1,n=1,k=270000", mapping_inputs([](double x) { return round_bits(x, 11); }),
                "NSH", {24, 1});
}

TEST(Faults, OverlappingInputsAreJudgedEverywhere) {
  const Model one_product{.load = [](const Input& x) { return x.k == 3 ? 0 : x.value(); },
                          .only = [](const Output& c) { return c.row == 7 && c.col == 333; }};
  expect_caught("m=20,n=600,k=8,a_row_stride=0", one_product, "E");
  expect_caught("m=20,n=600,k=8,a_row_stride=1,beta=2", one_product, "N");
  expect_caught("m=8,n=8,k=64,types=f16,a_row_stride=0",
                mapping_inputs([](double x) { return std::isnan(x) ? 0 : x; }), "X");
}

TEST(Faults, ALargeInputThatIsChangedOnceTimingStartsIsCaught) {
  const Problem problem = problem_of("m=1,n=1100,k=1000");
  HostRig rig(problem, make_kernel(problem));
  Verification verification(problem, {}, {}, rig);
  ASSERT_TRUE(verification.check().right);
  verification.arm();
  rig.launch();
  static_cast<float*>(rig.host()[Slot::b])[500'000] = 0;
  EXPECT_THAT(verification.judge_timed().message, HasSubstr("changed B"));
}

TEST(Faults, FillsThatShareALaunchAllReachTheLastTile) {
  const Model flushing{
      .load = [](const Input& x) { return std::abs(x.element()) < 0x1p-126 ? 0 : x.value(); },
      .only = [](const Output& c) { return c.row >= 1000; }};
  expect_caught("m=1008,n=96,k=4,types=bf16", flushing, "H");
}

TEST(Faults, StrayWritesAreCaughtAndNamed) {
  const Problem problem = problem_of("m=4,n=6,k=8,ldc=7,types=f32,mxfp4");
  const std::vector<std::tuple<Slot, int64_t, const char*>> writes{
      {Slot::c, 4 * (3 * 7 + 6), "past the end of C"},
      {Slot::c, -1, "before the start of C"},
      {Slot::c, 4 * 6, "padding of C, at byte 24"},
      {Slot::a, 5, "changed A"},
      {Slot::b, -guard_bytes, "before the start of B"},
      {Slot::b_scales, 6, "past the end of the scales of B"}};
  for (const auto& [slot, offset, message] : writes) {
    const auto write = [slot, offset](const Addresses& addresses) {
      static_cast<std::byte*>(addresses[slot])[offset] ^= std::byte{1};
    };
    for (const auto memory : {HostRig::Memory::shared, HostRig::Memory::separate}) {
      EXPECT_THAT(verify(problem, {}, followed_by(problem, write), {}, memory).message,
                  HasSubstr(message));
    }
  }
}

TEST(Faults, TheSameWriteToALargeInputInEveryLaunchIsCaught) {
  const Problem problem = problem_of("m=1,n=1100,k=1000");
  for (const auto& [index, message] : {std::pair{0, "changed B"}, {1100000, "past the end of B"}}) {
    const auto clear = [index](const Addresses& addresses) {
      static_cast<float*>(addresses[Slot::b])[index] = 0;
    };
    EXPECT_THAT(verify(problem, {}, followed_by(problem, clear)).message, HasSubstr(message));
  }
}

TEST(Faults, PaddingThatIsReadAndMultipliedByZeroIsCaught) {
  const Model model{.load = [](const Input& x) {
    return x.value() + 0 * x.view.element(0, x.line, x.view.length).real();
  }};
  expect_caught("m=3,n=3,k=9,lda=10,ldb=10,types=bf16", model, "E");
}

TEST(Faults, AnIntermittentFaultIsCaughtByRepeats) {
  const Problem problem = problem_of("m=4,n=4,k=8");
  int launches = 0;
  const auto spoil_once = [&](const Addresses& addresses) {
    *static_cast<float*>(addresses[Slot::c]) += ++launches == 37 ? 1 : 0;
  };
  EXPECT_THAT(verify(problem, {}, followed_by(problem, spoil_once), {.repeat = 50}).message,
              HasSubstr("pass 37"));
}

TEST(Faults, AnOldAnswerOnceTimingStartsIsCaught) {
  for (const char* text : {"m=40,n=50,k=64", "m=1,n=50,k=2000,types=bf16,mxfp4,b_constant=1"}) {
    const Problem problem = problem_of(text);
    const HostKernel kernel = make_kernel(problem);
    bool cheats = false;
    std::vector<float> answer(problem.m * problem.n);
    HostRig rig(problem, [&](const Addresses& addresses) {
      auto* c = static_cast<float*>(addresses[Slot::c]);
      if (cheats) {
        std::ranges::copy(answer, c);
        return;
      }
      kernel(addresses);
      std::copy_n(c, answer.size(), answer.begin());
    });
    Verification verification(problem, {}, {}, rig);
    ASSERT_TRUE(verification.check().right);
    rig.launch();
    cheats = true;
    verification.arm();
    rig.launch();
    EXPECT_THAT(verification.judge_timed().message, HasSubstr("timed launch"));
  }
}

}  // namespace
}  // namespace gemmbench::testing
