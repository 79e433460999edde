#include "backends/support/blas_mapping.h"

#include <gmock/gmock.h>

#include "harness/gemm/workload.h"
#include "tests/backends/cpu/host_case.h"

namespace gemmbench::testing {
namespace {

using ::testing::HasSubstr;

std::string refusal(const Problem& problem) {
  try {
    map_to_blas(problem);
    return "";
  } catch (const Unsupported& error) {
    return error.what();
  }
}

/// Whether some legal leading dimension makes a dense storage order reach the operand's elements.
bool is_stored_as(const Problem& problem, Role role, bool row_major) {
  const Operand& operand = problem.operand(role);
  const auto [rows, cols] = cell_grid(problem, role);
  for (int64_t ld = std::max<int64_t>(row_major ? cols : rows, 1); ld < 32; ++ld) {
    bool same = true;
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) {
        same &= i * operand.row_stride + j * operand.col_stride ==
                (row_major ? i * ld + j : j * ld + i);
      }
    }
    if (same) {
      return true;
    }
  }
  return false;
}

bool some_call_exists(const Problem& problem) {
  return std::ranges::any_of(std::array{false, true}, [&](bool order) {
    const auto fits = [&](Role role) {
      return is_stored_as(problem, role, !order) ||
             (is_stored_as(problem, role, order) && !problem.operand(role).conjugate);
    };
    return is_stored_as(problem, Role::c, order) && fits(Role::a) && fits(Role::b);
  });
}

TEST(BlasMapping, RefusesExactlyWhatASearchOfAllCallsCannotExpress) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 5000; ++trial) {
    const Problem problem = random_problem(random, "c32", 5);
    ASSERT_EQ(refusal(problem).empty(), some_call_exists(problem)) << to_case(problem);
  }
}

TEST(BlasMapping, SwapsTheOperandsForARowMajorC) {
  const BlasCall call = map_to_blas(problem_of("shape=2x3x5,layout=nt,lda=7"));
  EXPECT_EQ(std::tuple(call.m, call.n, call.k), std::tuple(3, 2, 5));
  EXPECT_EQ(std::tuple(call.left.role, call.left.op, call.left.ld),
            std::tuple(Role::b, BlasOp::transpose, 5));
  EXPECT_EQ(std::tuple(call.right.role, call.right.op, call.right.ld),
            std::tuple(Role::a, BlasOp::none, 7));
  EXPECT_EQ(call.c.ld, 3);
}

TEST(BlasMapping, CountsNarrowCodesAsElements) {
  const BlasCall call = map_to_blas(problem_of("shape=2x4x8x64,types=mxfp4"));
  EXPECT_EQ(call.matrix(Role::a).ld, 64);
  EXPECT_EQ(call.matrix(Role::b).batch_stride, 8 * 64);
}

TEST(BlasMapping, SaysWhyItRefuses) {
  for (const auto& [text, reason] : std::map<std::string, std::string>{
           {"shape=4x4x4,a_col_stride=2,a_row_stride=8", "A has row stride 8 and column stride 2"},
           {"shape=4x4x4,layout=nn,b_row_stride=2", "keeps the lines apart"},
           {"shape=4x4x4,c_col_stride=2,c_row_stride=8", "C has row stride 8"},
           {"shape=4x4x4,types=c32,layout=nj", "B is conjugated"},
           {"shape=4x4x64,types=mxfp4,a_packing=mn", "along the packed axis"},
           {"shape=2x2x2,lda=2147483648", "at most 2147483647"}}) {
    EXPECT_THAT(refusal(problem_of(text)), HasSubstr(reason));
  }
}

}  // namespace
}  // namespace gemmbench::testing
