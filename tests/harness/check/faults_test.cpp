#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "harness/check/findings.h"
#include "harness/check/strips.h"
#include "harness/gemm/workload.h"
#include "tests/harness/check/model_kernel.h"
#include "tests/harness/check/random_problem.h"

namespace gemmbench::testing {
namespace {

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
  return {.load = [=](View view, int, int64_t batch, int64_t line, int64_t k) {
    return map(view.element(batch, line, k).real()) * view.scale(batch, line, k);
  }};
}

HostKernel followed_by(const Problem& problem, const HostKernel& extra) {
  return [extra, kernel = make_kernel(problem)](const Addresses& addresses) {
    kernel(addresses);
    extra(addresses);
  };
}

TEST(Faults, OneMissingProductInOneRowIsCaughtInEveryType) {
  const Model model{.load = [](View view, int side, int64_t batch, int64_t line, int64_t k) {
    return side == 0 && line == 2 && k == 777 ? 0.0 : view.value(batch, line, k);
  }};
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
    const Model model{.load = [=](View view, int side, int64_t batch, int64_t line, int64_t k) {
      return side == 0 && line == row && k == lost ? 0.0 : view.value(batch, line, k);
    }};
    ++tried;
    const bool aliased =
        check::is_aliased({problem, Role::a, {}}) || check::is_aliased({problem, Role::b, {}});
    EXPECT_TRUE(
        aliased ||
        verify(problem, {}, make_kernel(problem, model), {.seed = seed, .repeat = 1}).fill == "E")
        << "seed " << seed << ": " << to_case(problem);
  }
  EXPECT_GT(tried, 1000);
}

TEST(Faults, OneWrongElementIsLocatedOutsideAnySample) {
  const Problem problem = problem_of("m=300,n=1100,k=4");
  const Model model{
      .finish = [](int64_t i, int64_t j, double x) { return i == 123 && j == 1050 ? x + 1 : x; }};
  HostRig rig(problem, make_kernel(problem, model));
  Verification verification(problem, {}, {}, rig);
  EXPECT_THAT(verification.check().message, HasSubstr("1 of 330000 values are wrong: C[123,1050]"));
  const check::Findings& findings = verification.findings();
  EXPECT_EQ(std::ranges::count(findings.rows, true), 1);
  EXPECT_TRUE(findings.rows[123] && findings.cols[1050]);
}

TEST(Faults, WrongScalesAreCaught) {
  const auto scaled_by = [](const std::function<double(View, int64_t, int64_t)>& scale) {
    return Model{.load = [=](View view, int, int64_t, int64_t line, int64_t k) {
      return view.element(0, line, k) * scale(view, line, k);
    }};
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
    return Model{.finish = [=](int64_t, int64_t, double x) { return finish(x); }};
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
  const Model finite_scales{.load = [](View view, int, int64_t, int64_t line, int64_t k) {
    return view.element(0, line, k) * std::fmin(view.scale(0, line, k), 0x1p128);
  }};
  expect_caught("m=8,n=8,k=64,types=mxfp4", finite_scales, "X");
}

TEST(Faults, IntegerShortcutsAreCaught) {
  expect_caught("m=4,n=4,k=4096,types=u8,i8",
                {.finish = [](int64_t, int64_t, double x) { return round_bits(x, 24); }}, "ER");
  expect_caught("m=4,n=4,k=64,types=i32",
                mapping_inputs([](double x) { return round_bits(x, 24); }), "N");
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
  const Model model{.load = [](View view, int, int64_t, int64_t line, int64_t k) {
    return view.value(0, line, k) + 0 * view.element(0, line, view.length).real();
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
