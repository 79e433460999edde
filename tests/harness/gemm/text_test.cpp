#include "harness/gemm/text.h"

#include <gmock/gmock.h>

#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

TEST(Text, NumbersMustBeWholeAndInRange) {
  EXPECT_EQ(parse_integer(" +42 ", "m"), 42);
  EXPECT_THAT([] { parse_integer("4.5", "m"); }, testing::is_refused("m must be a whole number"));
  EXPECT_THAT([] { parse_integer("99999999999999999999", "m"); },
              testing::is_refused("out of range"));
  EXPECT_THAT([] { parse_number("nan", "alpha"); }, testing::is_refused("alpha must be a number"));
}

TEST(Text, SizesTakeBinaryUnits) {
  EXPECT_EQ(parse_bytes("512", "x"), 512);
  EXPECT_EQ(parse_bytes("1.5 KiB", "x"), 1536);
  EXPECT_EQ(parse_bytes("4g", "x"), int64_t{4} << 30);
  EXPECT_THAT([] { parse_bytes("4 apples", "x"); }, testing::is_refused("such as 512M"));
}

TEST(Text, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(format_bytes(1610612736), "1.50 GiB");
  EXPECT_EQ(format_seconds(1.234e-5), "12.3 us");
  EXPECT_EQ(format_seconds(0.99999), "1.00 s");
}

TEST(Text, ShellWordsAreQuotedOnlyWhereNeeded) {
  EXPECT_EQ(shell_quote("shape=4x4x4,types=f16"), "shape=4x4x4,types=f16");
  EXPECT_EQ(shell_quote("it's $(x)"), R"x('it'\''s $(x)')x");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(Text, AFarNameListsTheChoices) {
  EXPECT_EQ(unknown_name("backend", "quantum", {"cpu", "aie"}),
            "unknown backend 'quantum'; choose from cpu, aie");
}

}  // namespace
}  // namespace gemmbench
