#include <gmock/gmock.h>

#include <set>

#include "shapes/selection.h"
#include "tests/shapes/reading.h"

namespace gemmbench::testing {
namespace {

using ::testing::IsSupersetOf;

TEST(BuiltinCatalogs, EachHasADescriptionAndNotesOnlyWhatItLeavesOut) {
  ASSERT_GE(builtin_catalogs().size(), 2);
  for (const auto& [name, description] : builtin_catalogs()) {
    EXPECT_NE(description, "") << name;
    EXPECT_THAT(select_rows({.catalogs = {name}}).notes,
                ::testing::Each(::testing::HasSubstr("left out")))
        << name;
  }
}

TEST(BuiltinCatalogs, GemmaHasTheDispatchesOfIree) {
  EXPECT_THAT(
      cells(select_rows({.catalogs = {"gemma"}}).rows,
            {"batch", "m", "n", "k", "b_type", "layout"}),
      IsSupersetOf({"16 1 256 D f32 nn", "16 1 D 256 f32 nn", "16 D 256 D f32 nn",
                    "16 D D 256 f32 nn", "1 128 1 1 f32 nn", "1 128 D 1 f32 nn",
                    "1 1 256000 3072 f32 nt", "1 D 256000 3072 f32 nt", "1 1 256000 3072 i32 nt"}));
}

TEST(BuiltinCatalogs, EachModelHoldsItsWeightsExactlyOnce) {
  // Gemma's technical report gives 7,751,248,896 parameters outside the embedding. The 57 norms
  // have 3072 each.
  constexpr int64_t projections = 7'751'248'896 - 57 * 3072;
  constexpr int64_t embedding = 256'000 * 3072;
  std::map<std::string, int64_t> weights;
  for (const Workload& row : bind_workloads(select_rows({.catalogs = {"gemma", "mx"}}).rows)) {
    if (!row.model.empty() && row.problem.b.constant && row.tokens.value_or(1) == 1) {
      weights[row.model] += row.problem.n * row.problem.k * row.count;
    }
  }
  const std::map<std::string, int64_t> expected = {
      {"gemma-7b-decode-dispatches:f32", embedding},
      {"gemma-7b-prefill-dispatches:f32", embedding},
      {"gemma-7b-projections:bf16", projections},
      {"gemma-7b-projections:bf16-mxfp4", projections},
      {"gemma-7b-projections:mxfp8", projections},
      {"gemma-7b-projections:mxfp4", projections},
  };
  EXPECT_EQ(weights, expected);
}

TEST(BuiltinCatalogs, MxPairsEveryOperandWithEveryOther) {
  const auto pairs = cells(select_rows({.catalogs = {"mx"}, .filter = "^1024x512x512$"}).rows,
                           {"a_type", "a_packing", "b_type", "b_packing", "layout"});
  // Four 8-bit operands and two 4-bit ones in two packings, a side; three more formats; two
  // layouts.
  EXPECT_EQ(std::set(pairs.begin(), pairs.end()).size(), (8 * 8 + 3) * 2);
  EXPECT_THAT(pairs, IsSupersetOf({"mxfp8_e5m2 - e2m1 mn nn", "mxfp4 mn e4m3fn - nt",
                                   "nvfp4 - nvfp4 - nt", "mxfp6_e3m2 - mxfp6_e3m2 - nn"}));
}

}  // namespace
}  // namespace gemmbench::testing
