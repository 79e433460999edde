#include "backends/cuda/rated_peak.h"

#include <gmock/gmock.h>

namespace gemmbench::cuda {
namespace {

constexpr Rating a100{80, 108, 1410e6, 1215e6, 5120};

/// Its data sheet takes 1830 MHz for tensor cores of up to 16 bits, and 1980 MHz for the rest.
constexpr Rating h100_sxm(double mhz) {
  return {90, 132, mhz * 1e6, 2619e6, 5120};
}

double teraflops(const Rating& rating, const char* a, const char* b) {
  return rated_peak(rating, parse_type(a), parse_type(b)).flops_per_s / 1e12;
}

TEST(RatedPeak, IsThatOfTheDataSheets) {
  EXPECT_NEAR(teraflops(a100, "f64", "f64"), 19.5, 0.05);
  EXPECT_NEAR(teraflops(a100, "f32", "f32"), 19.5, 0.05);
  EXPECT_NEAR(teraflops(a100, "bf16", "bf16"), 312, 0.5);
  EXPECT_NEAR(teraflops(a100, "i8", "i8"), 624, 0.5);
  EXPECT_NEAR(rated_peak(a100, {}, {}).bytes_per_s, 1555e9, 1e9);

  EXPECT_NEAR(teraflops(h100_sxm(1980), "f64", "f64"), 67, 0.5);
  EXPECT_NEAR(teraflops(h100_sxm(1980), "c32", "c32"), 67, 0.5);
  EXPECT_NEAR(teraflops(h100_sxm(1830), "f16", "f16"), 989, 0.5);
  EXPECT_NEAR(teraflops(h100_sxm(1830), "e4m3fn", "e5m2"), 1979, 0.5);
  EXPECT_NEAR(rated_peak(h100_sxm(1980), {}, {}).bytes_per_s, 3.35e12, 0.005e12);
}

TEST(RatedPeak, MixedAndBlockScaledTypesGoAtTheRateOfTheWider) {
  EXPECT_NEAR(teraflops(h100_sxm(1830), "bf16", "e4m3fn"), 989, 0.5);
  EXPECT_NEAR(teraflops(h100_sxm(1830), "mxfp8", "mxfp8"), 989, 0.5);
}

TEST(RatedPeak, WhatIsNotKnownIsNotGuessed) {
  EXPECT_EQ(teraflops(a100, "i32", "i8"), 0);
  EXPECT_EQ(teraflops({89, 128, 2520e6, 10501e6, 384}, "f16", "f16"), 0);
}

}  // namespace
}  // namespace gemmbench::cuda
