#include "harness/run/stand_in.h"

#include <gmock/gmock.h>

#include <random>
#include <utility>

namespace gemmbench {
namespace {

TEST(StandIn, ASmallProblemStandsForItself) {
  const Problem problem{.batch = 3, .m = 100, .n = 200, .k = 300};
  EXPECT_EQ(stand_in_shape(problem, {64, 64, 32}, 1e9), problem.shape());
}

TEST(StandIn, KeepsTheRemaindersAndMeetsTheBudget) {
  std::mt19937 random(3);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  for (int i = 0; i < 300; ++i) {
    const Problem problem{
        .batch = up_to(40), .m = up_to(3000), .n = up_to(256000), .k = up_to(30000)};
    const Shape shape = stand_in_shape(problem, {128, 64, 32}, 1e8);
    EXPECT_EQ(std::tuple(shape.m % 128, shape.n % 64, shape.k % 32),
              std::tuple(problem.m % 128, problem.n % 64, problem.k % 32));
    EXPECT_GE(shape.batch, std::min<int64_t>(problem.batch, 2));
    EXPECT_GE(shape.m, std::min<int64_t>(problem.m, 128));
    EXPECT_LE(2 * shape.batch * shape.m * shape.n * shape.k, 100'000'000);
  }
}

TEST(StandIn, AConvolutionKeepsItsFilterAndTileRemainders) {
  for (const auto direction :
       {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
    const SpatialAxis axis{.input = 56, .filter = 3, .pad = 1, .stride = 2};
    const Problem full = convolution_problem({.direction = direction,
                                              .images = 128,
                                              .in_channels = 520,
                                              .out_channels = 1000,
                                              .axes = {{{}, axis, axis}}},
                                             {});
    const Problem small = stand_in_convolution(full, {64, 64, 32}, 1e8);
    EXPECT_LE(flops(small), 1e8);
    EXPECT_EQ(std::tuple(small.m % 64, small.n % 64, small.k % 32),
              std::tuple(full.m % 64, full.n % 64, full.k % 32));
    SpatialAxis kept = small.convolution.value().axes[2];
    EXPECT_EQ(std::exchange(kept.input, 56) % 2, 0);
    EXPECT_EQ(kept, axis);
    EXPECT_EQ(stand_in_convolution(full, {64, 64, 32}, 1e15), full);
  }
}

}  // namespace
}  // namespace gemmbench
