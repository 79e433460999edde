#include "harness/gemm/problem.h"

#include <gmock/gmock.h>

#include "harness/gemm/workload.h"
#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

Problem problem(std::string_view text) {
  return parse_workload(parse_case(text)).problem;
}

TEST(Problem, NarrowCodesShareCells) {
  const Problem p = problem("shape=3x5x66,types=mxfp6_e2m3,mxfp4");
  EXPECT_EQ(data_bytes(p, Role::a), 3 * 17 * 3);
  EXPECT_EQ(data_bytes(p, Role::b), 5 * 33);
  EXPECT_EQ(scale_bytes(p, Role::b), 5 * 3);
  EXPECT_EQ(data_bytes(problem("shape=3x5x66,types=mxfp4,b_packing=mn"), Role::b), 3 * 66);
}

TEST(Problem, BroadcastOperandsCountOnce) {
  const Problem p = problem("shape=4x2x3x32,types=mxfp8,b_batch_stride=0,beta=1");
  EXPECT_EQ(scale_bytes(p, Role::b), 3);
  EXPECT_EQ(traffic_bytes(p), (4 * 2 * 33) + (3 * 33) + (2 * 4 * 2 * 3 * 4));
  EXPECT_EQ(flops(p), 2 * 4 * 2 * 3 * 32);
}

TEST(Problem, OverflowAndOverlapAreRefused) {
  EXPECT_THAT([] { problem("shape=4000000000x4000000000x4"); }, testing::is_refused("overflows"));
  EXPECT_THAT([] { problem("shape=9223372036854775807x2x9223372036854775807"); },
              testing::is_refused("overflows"));
  EXPECT_THAT([] { problem("shape=4x4x4,c_row_stride=3"); }, testing::is_refused("overlap"));
  EXPECT_THAT([] { problem("shape=2x4x4x4,c_batch_stride=0"); }, testing::is_refused("overlap"));
  EXPECT_THAT([] { problem("shape=4x-4x4"); }, testing::is_refused("negative"));
}

TEST(Problem, ResizingKeepsPaddingAndBroadcast) {
  const Problem large =
      problem("shape=8x100x200x300,lda=305,b_batch_stride=0,c_col_stride=2,a_offset=1");
  EXPECT_EQ(resized(large, {2, 10, 20, 30}),
            problem("shape=2x10x20x30,lda=35,b_batch_stride=0,c_col_stride=2,a_offset=1"));
}

TEST(Problem, TypesThatNothingComputesHaveAReason) {
  for (const char* types :
       {"i4", "bf16,i8", "i8,i8,f32", "c32,f32", "f64,f64,f32", "f16,f16,mxfp8"}) {
    EXPECT_TRUE(find_unsupported_types(problem(std::string("shape=1x1x1,types=") + types)))
        << types;
  }
  for (const char* types : {"u8,i8", "bf16,mxfp4", "c64", "e4m3fn:row,e5m2:tensor,bf16"}) {
    EXPECT_FALSE(find_unsupported_types(problem(std::string("shape=1x1x1,types=") + types)))
        << types;
  }
}

}  // namespace
}  // namespace gemmbench
