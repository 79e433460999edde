#include <gmock/gmock.h>

#include "tests/shapes/reading.h"

namespace gemmbench::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TomlCatalog, CrossesListsInTheOrderOfTheFile) {
  const auto rows = read_rows("[[gemm]]\nn = [1, 2]\nm = [3, 'D']\nk = 5\nbeta = 0.5\n");
  EXPECT_THAT(cells(rows, {"m", "n", "beta"}),
              ElementsAre("3 1 0.5", "D 1 0.5", "3 2 0.5", "D 2 0.5"));
}

TEST(TomlCatalog, ASetWinsOverItsTableAndThatOverTheDefaults) {
  const auto rows = read_rows(R"(
    [defaults]
    types = "bf16,mxfp4"
    layout = ["nt", "nn"]
    count = 2
    [sets]
    sizes = [{ shape = "1x2x32" }, { shape = "4x5x64", layout = "tn" }]
    [[gemm]]
    each = "sizes"
    layout = "tt"
    [[gemm]]
    shape = "7x8x9"
    types = "f16"
  )");
  EXPECT_THAT(cells(rows, {"m", "b_type", "layout", "count"}),
              ElementsAre("1 mxfp4 tt 2", "4 mxfp4 tn 2", "7 f16 nt 2", "7 f16 nn 2"));
}

TEST(TomlCatalog, AProblemThatAProductReachesTwiceCountsOnce) {
  const auto rows =
      read_rows("[[gemm]]\nshape = '2x2x32'\ntypes = ['f16', 'mxfp4']\na_packing = ['k', 'mn']");
  EXPECT_THAT(cells(rows, {"a_type", "a_packing", "count"}),
              ElementsAre("f16 - 1", "mxfp4 - 1", "mxfp4 mn 1"));
}

TEST(TomlCatalog, NamesTheLineAndTheCause) {
  const std::string ten = " = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n";
  std::string deep_key = "a";
  for (int depth = 0; depth < 100000; ++depth) {
    deep_key += ".a";
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[[gemm]]\nshape = '1x2x3'\nlayuot = 'nn'",
       "file:3: unknown key 'layuot'; did you mean 'layout'?"},
      {"# Ours\n[[gemms]]\nm = 1",
       "file:2: unknown table or top-level key 'gemms'; did you mean 'gemm'?"},
      {"[[gemm]]\nshape = '1x2x3'\ntypes = [\n'f32',\n'mxfp5']", "file:5: unknown type 'mxfp5'"},
      {"[sets]\nsizes = [{m = 1}]\n[[gemm]]\neach = 'size'",
       "file:4: unknown set 'size'; did you mean 'sizes'?"},
      {"[[gemm]]\nshape = '1x2'", "file:2: shape must be MxNxK or BxMxNxK"},
      {"[[gemm]]\nshape = '1x2x3'\nm = 4", "file:3: shape and m both give m"},
      {"\n[[gemm]]\nm = 1\nn = 2", "file:2: k is missing"},
      {"[[gemm]]\nm = []", "file:2: an empty list"},
      {"[[gemm]]\nm = [[1]]", "file:2: m must be text or a number"},
      {"[[gemm]]\nm = 1\nshape = 1x2x3", "file:3: "},
      {"gemm = 3", "file:1: gemm must be a table"},
      {"[defaults]\nm = 1", "file: there is no GEMM in it"},
      {"[[gemm]]\n" + deep_key + " = 1", "nested more than 32 deep"},
      {"[[gemm]]\nm" + ten + "n" + ten + "k" + ten + "batch" + ten + "alpha" + ten + "beta" + ten,
       "file:7: the lists give more than 200000 problems"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal(text), HasSubstr(message));
  }
}

}  // namespace
}  // namespace gemmbench::testing
