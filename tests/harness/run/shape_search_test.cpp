#include "harness/run/shape_search.h"

#include <gtest/gtest.h>

namespace gemmbench {
namespace {

std::string smallest(const Shape& start, const std::function<bool(const Shape&)>& fails) {
  return to_string(smallest_failing_shape(start, fails));
}

TEST(ShapeSearch, FindsTheFirstSizeWithATail) {
  const auto fails = [](const Shape& x) { return x.k > 48 && x.k % 16 != 0; };
  EXPECT_EQ(smallest({4, 2048, 3072, 4099}, fails), "1x1x65");
}

TEST(ShapeSearch, FindsAThresholdInFewTrials) {
  int trials = 0;
  const auto fails = [&](const Shape& x) {
    ++trials;
    return x.batch > 65535 && x.n >= 3;
  };
  EXPECT_EQ(smallest({100000, 512, 512, 64}, fails), "65536x1x3x1");
  EXPECT_LT(trials, 150);
}

TEST(ShapeSearch, KeepsAShapeThatIsTheOnlyOneToFail) {
  const Shape start{2, 7, 100, 0};
  EXPECT_EQ(smallest(start, [&](const Shape& x) { return x == start; }), "2x7x100x0");
}

}  // namespace
}  // namespace gemmbench
