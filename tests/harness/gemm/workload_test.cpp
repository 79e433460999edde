#include "harness/gemm/workload.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

Workload workload(std::string_view text) {
  return parse_workload(parse_case(text));
}

TEST(Workload, TheDefaultIsRowMajorWithTransposedB) {
  const Problem p = workload("m=2,n=3,k=5").problem;
  EXPECT_EQ(std::tuple(p.a.row_stride, p.a.col_stride, p.a.batch_stride), std::tuple(5, 1, 10));
  EXPECT_EQ(std::tuple(p.b.row_stride, p.b.col_stride, p.b.batch_stride), std::tuple(1, 5, 15));
  EXPECT_EQ(std::tuple(p.c.row_stride, p.c.col_stride, p.c.batch_stride), std::tuple(3, 1, 6));
}

TEST(Workload, ALeadingDimensionIsTheOuterStride) {
  const Problem p = workload("shape=2x3x5,ldb=8,c_layout=t,ldc=4").problem;
  EXPECT_EQ(std::tuple(p.b.col_stride, p.b.batch_stride, p.c.col_stride), std::tuple(8, 24, 4));
  EXPECT_THAT([] { workload("shape=2x3x5,lda=4"); }, testing::is_refused("at least 5"));
}

TEST(Workload, DTakesTheNumberOfTokens) {
  EXPECT_EQ(workload("shape=16xDxdx256,tokens=7").problem.shape(), (Shape{16, 7, 7, 256}));
}

TEST(Workload, ScalarsMayBeComplex) {
  EXPECT_EQ(workload("shape=1x1x1,types=c32,alpha=-1e-2-2e+1i").problem.alpha,
            std::complex(-0.01, -20.0));
  EXPECT_EQ(workload("shape=1x1x1,types=c32,beta=2j").problem.beta, std::complex(0.0, 2.0));
  EXPECT_THAT([] { workload("shape=1x1x1,beta=2j"); }, testing::is_refused("needs complex types"));
}

TEST(Workload, MistakesNameTheKey) {
  EXPECT_THAT([] { workload("m=1,n=1"); }, testing::is_refused("k is missing"));
  EXPECT_THAT([] { workload("shape=4x4"); }, testing::is_refused("MxNxK"));
  EXPECT_THAT([] { workload("shape=4x4x4,a_ofset=1"); },
              testing::is_refused("did you mean 'a_offset'"));
  EXPECT_THAT([] { workload("m=1,m=2"); }, testing::is_refused("twice"));
}

TEST(Workload, AnyProblemSurvivesBeingPrintedAndRead) {
  std::mt19937 random(7);
  const auto one_of = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int i = 0; i < 500; ++i) {
    const std::string text = fmt::format(
        "name=x,count=3,shape={}x{}x{}x{},types={},layout={}{},c_layout={},a_packing={},alpha={},{}"
        ",{}",
        random() % 3, random() % 9, random() % 9, random() % 70,
        one_of({"f32", "mxfp4", "e4m3fn:row", "mxfp6", "c64"}), one_of({"n", "t", "j", "h"}),
        one_of({"n", "t"}), one_of({"n", "t"}), one_of({"k", "mn"}), one_of({"1", "0.1", "-3"}),
        one_of({"", "lda=100", "a_col_stride=3", "a_row_stride=0"}),
        one_of({"", "b_batch_stride=0", "ldc=11", "b_constant=1,c_offset=5"}));
    const Workload original = workload(text);
    ASSERT_EQ(parse_workload(to_fields(original)), original) << text;
    ASSERT_EQ(workload(to_case(original.problem)).problem, original.problem) << text;
  }
}

}  // namespace
}  // namespace gemmbench
