#include "harness/kernels/recipe.h"

#include <gmock/gmock.h>

#include <random>

#include "harness/gemm/workload.h"
#include "tests/testing/environment.h"
#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

using ::testing::ElementsAre;
using testing::is_refused;

Problem problem(const std::string& text) {
  return parse_workload(parse_case(text)).problem;
}

class RecipeTest : public ::testing::Test {
 protected:
  /// `head` starts on line 2, and `launch` holds more keys of the one launch.
  Recipe& read(const std::string& head, const std::string& launch = "args = ['a', 'b', 'c']") {
    testing::write_text(scratch_ / "r.toml",
                        fmt::format("backend = 'x'\n{}\n[compile]\nbinary = 'k.bin'\n"
                                    "[[launch]]\nentry = 'gemm'\n{}\n",
                                    head, launch));
    return recipe_.emplace(scratch_ / "r.toml", DeviceInfo{.target = "gfx942"}, BackendOptions());
  }

 private:
  testing::Scratch scratch_;
  std::optional<Recipe> recipe_;
};

TEST_F(RecipeTest, AMistakeIsReportedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"layout = ['nt']", "r.toml:2: unknown key 'layout'"},
      {"types = [\n'f32',\n'f33']", "r.toml:4: unknown type"},
      {"layouts = 'nx'", "r.toml:2: a layout is two of the letters"},
      {"requires = 'k % BK == 0'", "r.toml:2: in 'k % BK == 0': unknown variable 'BK'"},
      {"requires = 'k = 1'", "write == to compare"},
      {"requires = '(k'", "r.toml:2: in '(k'"},
      {"requires = ''", "r.toml:2: "},
      {"[tune]\nm = [1]", "r.toml:3: the name 'm' is taken"},
      {"[tune]\nBM = []", "r.toml:3: BM has no values"},
      {"[tune]\nBM = [1,\n1]", "r.toml:4: BM has this value already"},
      {"[tune]\nx = [{A = 1},\n{B = 1}]", "r.toml:4: every entry of x must set the same"},
      {"[run]\ncommand = 'python3 x.py'", "r.toml:3: command is a list of arguments"},
      {"[run]\ncomand = ['x']", "r.toml:3: unknown key 'comand'"},
      {"[run]\ncommand = ['{m']", "r.toml:3: a brace is not closed"},
      {"general = 'yes'", "r.toml:2: general must be true or false"},
      {"\ntypes = ]", "r.toml:3: "},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { read(mistake.first); }, is_refused(mistake.second)) << mistake.first;
  }
  EXPECT_THAT([&] { read("", "args = ['m']"); }, is_refused("r.toml:7: unknown buffer 'm'"));
  EXPECT_THAT([&] { read("", "args = ['int:m']"); }, is_refused("r.toml:7: unknown scalar type"));
  EXPECT_THAT([&] { read("", "args = []\ngrid = 'm / 2'").draft(problem("shape=3x1x1"), ""); },
              is_refused("r.toml:8: 'm / 2' is 1.5, not a whole number"));
}

TEST_F(RecipeTest, ConfigurationsMeetTheConstraintsAndComeBestFirst) {
  Recipe& recipe = read(
      "[tune]\nBM = [16, 64]\npair = [{W = 1, P = 'x'}, {W = 4, P = 'y'}]\n"
      "where = 'BM * W > 16'\nscore = '-abs(m - BM)'");
  EXPECT_THAT(recipe.configurations(problem("shape=60x1x1")),
              ElementsAre("BM=64,W=1,P=x", "BM=64,W=4,P=y", "BM=16,W=4,P=y"));
  EXPECT_EQ(recipe.configurations(problem("shape=1x1x1"))[0], "BM=16,W=4,P=y");
}

TEST_F(RecipeTest, WhatARecipeNeverReadsIsUnsupportedRatherThanWrong) {
  Recipe& recipe = read("");
  for (const auto& feature : std::map<std::string, std::string>{{"beta=1", "beta"},
                                                                {"alpha=2", "alpha"},
                                                                {"batch=2", "batch"},
                                                                {"lda=99", "a_row_stride"},
                                                                {"layout=nn", "b_transposed"}}) {
    const Problem needy = problem("m=4,n=5,k=6," + feature.first);
    EXPECT_THAT([&] { recipe.draft(needy, ""); }, is_refused<Unsupported>(feature.second));
  }
  EXPECT_NO_THROW(read("general = true").draft(problem("m=4,n=5,k=6,beta=1,lda=9"), ""));
}

TEST_F(RecipeTest, ARefusalGivesItsReason) {
  const Problem odd = problem("shape=3000000000x1x7");
  const auto refusal = [&](const std::string& head, const std::string& launch = "args = []") {
    return [=, this] { read(head, launch).draft(odd, ""); };
  };
  EXPECT_THAT(refusal("requires = 'k % 2 == 0'"), is_refused<Unsupported>("requires k % 2 == 0"));
  EXPECT_THAT(refusal("requires = [{test = 'k > 8', reason = 'K is {k}'}]"),
              is_refused<Unsupported>("K is 7"));
  EXPECT_THAT(refusal("targets = ['gfx950']"), is_refused<Unsupported>("gfx950, not gfx942"));
  EXPECT_THAT(refusal("types = 'f16|bf16'"), is_refused<Unsupported>("does not take f32"));
  EXPECT_THAT(refusal("", "args = ['i32:m']"), is_refused<Unsupported>("does not fit"));
}

TEST_F(RecipeTest, ScalarsHaveTheBitsOfTheirType) {
  const Plan plan =
      read("", "args = ['f32:1.5', 'i32:-k', 'c + 4 * n']").draft(problem("shape=1x5x7"), "");
  const std::vector<Argument>& arguments = plan.launches.at(0).arguments;
  EXPECT_THAT(arguments.at(0).values, ElementsAre(0x3fc00000, 1));
  EXPECT_THAT(arguments.at(1).values, ElementsAre(-7));
  EXPECT_THAT(arguments.at(2).values, ElementsAre(20));
}

TEST(Expression, IntegerArithmeticAgreesWithCpp) {
  Scope scope;
  scope.set("x", 0);
  scope.set("y", 1);
  const Expression tiles("ceil(x / y)", scope, "");
  const Expression mixed("x % y == 0 || !(x > y) ? round_up(x, y) : x - y * 2 % 7", scope, "");
  std::mt19937_64 random(1);  // NOLINT(*-msc51-cpp, *-random-generator-seed)
  for (int trial = 0; trial < 2000; ++trial) {
    const auto x = static_cast<int64_t>(random() >> (24 + trial % 36));
    const auto y = static_cast<int64_t>(random() % 300 + 1);
    scope.set("x", static_cast<double>(x));
    scope.set("y", static_cast<double>(y));
    ASSERT_EQ(tiles.integer(), (x + y - 1) / y);
    ASSERT_EQ(mixed.integer(), x % y == 0 || x <= y ? (x + y - 1) / y * y : x - y * 2 % 7);
  }
}

TEST(Template, LeavesLaterPlaceholdersAndEscapedBraces) {
  Scope scope;
  scope.set("n", 3e9);
  scope.set_text("type", "f16");
  EXPECT_EQ(Template("{{{n + 1}}} {type == 'f16' ? 'half' : type} {binary} {backend.cc}", scope, "")
                .text(),
            "{3000000001} half {binary} {backend.cc}");
}

}  // namespace
}  // namespace gemmbench
