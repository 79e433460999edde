#include "harness/gemm/format.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "harness/gemm/type.h"
#include "tests/testing/environment.h"

namespace gemmbench {
namespace {

uint64_t hex(const std::string& text) {
  return std::stoull(text, nullptr, 16);
}
double f32_from_hex(const std::string& text) {
  return std::bit_cast<float>(static_cast<uint32_t>(hex(text)));
}

std::vector<std::vector<std::string>> table(const std::string& name) {
  auto rows = testing::read_plain_csv(testing::shared_path("data/formats/" + name + ".csv"));
  rows.erase(rows.begin());
  EXPECT_THAT(rows, ::testing::Not(::testing::IsEmpty()));
  return rows;
}

void expect_code(Format format, uint64_t actual, const std::string& expected) {
  if (expected == "nan") {
    EXPECT_TRUE(std::isnan(decode(format, actual)));
  } else if (expected != "undefined") {
    EXPECT_EQ(actual, hex(expected));
  }
}

constexpr std::array narrow_formats = {Format::e2m1,    Format::e2m3, Format::e3m2,
                                       Format::e4m3fn,  Format::e5m2, Format::e4m3fnuz,
                                       Format::e5m2fnuz};

TEST(Format, RowsAreInTheOrderOfTheEnum) {
  for (const FormatInfo& row : all_formats()) {
    EXPECT_EQ(info(row.format).name, row.name);
  }
}

TEST(Format, EveryNarrowCodeHasItsPublishedValue) {
  SKIP_WITHOUT_SHARED_DATA();
  std::vector<Format> formats(narrow_formats.begin(), narrow_formats.end());
  formats.push_back(Format::e8m0);
  for (const Format format : formats) {
    for (const auto& row : table(std::string(info(format).name) + ".values")) {
      const double value = decode(format, hex(row[0]));
      EXPECT_THAT(value, ::testing::NanSensitiveDoubleEq(f32_from_hex(row[1])))
          << info(format).name << " " << row[0];
      EXPECT_TRUE(std::isnan(value) || std::signbit(value) == std::signbit(f32_from_hex(row[1])));
    }
  }
}

TEST(Format, RoundsAsThePublishedTablesDo) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const Format format : narrow_formats) {
    for (const auto& row : table(std::string(info(format).name) + ".rounding")) {
      SCOPED_TRACE(std::string(info(format).name) + " " + row[1]);
      expect_code(format, encode(format, f32_from_hex(row[0])), row[2]);
      expect_code(format, encode(format, f32_from_hex(row[0]), Overflow::saturate), row[4]);
    }
  }
}

TEST(Format, ScalesFollowTheOcpFloorRule) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const auto& row : table("mx_scale")) {
    const Type type{parse_type(row[0]).element, Scaling::block, Format::e8m0, 32};
    EXPECT_EQ(block_scale_code(type, f32_from_hex(row[1])), hex(row[3])) << row[0] << " " << row[2];
  }
}

void expect_block(const Type& type, double tensor_scale, const std::vector<std::string>& cells) {
  std::vector<double> values;
  std::istringstream inputs(cells[1]);
  double amax = 0;
  for (std::string word; inputs >> word;) {
    amax = std::max(amax, std::abs(values.emplace_back(f32_from_hex(word) / tensor_scale)));
  }
  const uint64_t scale = block_scale_code(type, amax);
  EXPECT_EQ(scale, hex(cells[0]));
  std::istringstream codes(cells[2]);
  for (const double value : values) {
    std::string expected;
    codes >> expected;
    const double scaled = value == 0 ? value : value / decode(type.scale, scale);
    EXPECT_EQ(encode(type.element, scaled, Overflow::saturate), hex(expected));
  }
}

TEST(Format, BlocksQuantiseAsThePublishedOnesDo) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const auto& row : table("mx_blocks")) {
    if (row[1] == "floor") {
      SCOPED_TRACE(row[0] + " " + row[2]);
      expect_block({parse_type(row[0]).element, Scaling::block, Format::e8m0, 32}, 1,
                   {row.begin() + 3, row.end()});
    }
  }
  for (const auto& row : table("nvfp4_blocks")) {
    SCOPED_TRACE(row[0]);
    expect_block(parse_type("nvfp4"), std::stod(row[1]), {row.begin() + 2, row.end()});
  }
}

TEST(Format, F32RoundsAsTheProcessorDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const double value =
        std::ldexp(std::normal_distribution<>()(random), static_cast<int>(random() % 300) - 160);
    ASSERT_EQ(encode(Format::f32, value), std::bit_cast<uint32_t>(static_cast<float>(value)))
        << value;
  }
}

TEST(Format, HalfPrecisionHasItsKnownCodes) {
  EXPECT_EQ(encode(Format::f16, 1), 0x3c00);
  EXPECT_EQ(encode(Format::f16, 65519), 0x7bff);
  EXPECT_EQ(encode(Format::f16, 65520), 0x7c00);
  EXPECT_EQ(encode(Format::f16, -0x1p-24), 0x8001);
  EXPECT_EQ(encode(Format::bf16, 257), 0x4380);
  EXPECT_EQ(encode(Format::bf16, 259), 0x4382);
  EXPECT_EQ(ulp(Format::bf16, 1.5), 0x1p-7);
  EXPECT_EQ(ulp(Format::f16, 0), 0x1p-24);
}

TEST(Format, IntegersWrapOrSaturate) {
  EXPECT_EQ(round_to(Format::i8, 130), -126);
  EXPECT_EQ(round_to(Format::i8, 130, Overflow::saturate), 127);
  EXPECT_EQ(round_to(Format::u8, -1), 255);
  EXPECT_EQ(round_to(Format::i32, 0x1p31), -0x1p31);
}

}  // namespace
}  // namespace gemmbench
