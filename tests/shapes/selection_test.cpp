#include "shapes/selection.h"

#include <gmock/gmock.h>

#include <iostream>
#include <sstream>

#include "tests/shapes/reading.h"
#include "tests/testing/environment.h"

namespace gemmbench::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The selection with one more catalogue, which has this text.
Selected select_with(const std::string& text, Selection selection) {
  const Scratch scratch;
  write_text(scratch / "shapes", text);
  selection.catalogs.push_back(scratch / "shapes");
  return select_rows(selection);
}

TEST(Selection, LeavesDUnboundUntilItRuns) {
  const std::vector<PackedRow> rows = select_rows({.shapes = {"2xdx8xD", "1x2x3"}}).rows;
  EXPECT_THAT(cells(rows, {"m", "k", "tokens"}), ElementsAre("D D -", "1 3 -"));
  std::vector<std::string> shapes;
  for (const Workload& workload : bind_workloads(rows)) {
    shapes.push_back(to_string(workload.problem.shape()));
  }
  EXPECT_THAT(shapes, ElementsAre("2x1x8x1", "2x16x8x16", "2x128x8x128", "1x2x3"));
}

TEST(Selection, TokensBindOnlyTheRowsThatHaveD) {
  EXPECT_THAT(
      cells(select_rows({.shapes = {"Dx8x8", "1x2x3"}, .tokens = {4, 2, 4}}).rows, {"m", "tokens"}),
      ElementsAre("4 4", "2 2", "1 -"));
}

TEST(Selection, TokensReplaceThoseThatACatalogueLists) {
  const std::string text = "[[gemm]]\nshape = 'Dx2x3'\ntokens = [5, 6]\nmodel = 'x'";
  EXPECT_THAT(cells(select_with(text, {}).rows, {"m", "count"}), ElementsAre("5 1", "6 1"));
  EXPECT_THAT(cells(select_with(text, {.tokens = {7}}).rows, {"m", "count"}), ElementsAre("7 1"));
}

TEST(Selection, StridesThatFollowFromDAreNotFrozen) {
  const auto workloads = bind_workloads(select_rows({.cases = {"shape=2xDx4x8,lda=10"}}).rows);
  EXPECT_EQ(workloads.at(1).problem.a.row_stride, 10);
  EXPECT_EQ(workloads.at(1).problem.a.batch_stride, 16 * 10);
}

TEST(Selection, OptionsReplaceInACatalogueAndFillInACase) {
  const Selected selected =
      select_with("m,n,k,a_type,c_type,layout,lda,ldb\n2,3,4,f16,f16,nt,8,8\n",
                  {.shapes = {"1x1x1"},
                   .cases = {"shape=5x5x5,types=f64,layout=tt"},
                   .types = "i8,u8",
                   .layout = "NN",
                   .beta = "1"});
  EXPECT_THAT(
      cells(selected.rows, {"a_type", "b_type", "c_type", "layout", "beta", "a_row_stride",
                            "b_row_stride", "b_col_stride"}),
      ElementsAre("i8 u8 i32 nn 1 8 - -", "i8 u8 i32 nn 1 - - -", "f64 f64 f64 tt 1 - - -"));
  EXPECT_THAT(selected.notes, ElementsAre(HasSubstr("replaced the strides of 1 row")));
}

TEST(Selection, VariantsOfAModelBecomeOneUnderNewTypes) {
  const Selected selected = select_rows({.catalogs = {"mx"}, .types = "f16"});
  EXPECT_THAT(cells(selected.rows, {"name", "model", "count"}),
              ElementsAre("pair - 1", "pair - 1", "q_k_v gemma-7b-projections:f16-f16-f32 84",
                          "o gemma-7b-projections:f16-f16-f32 28",
                          "gate_up gemma-7b-projections:f16-f16-f32 56",
                          "down gemma-7b-projections:f16-f16-f32 28"));
}

TEST(Selection, RowsOfOneStepKeepTheirCountsUnderNewTypes) {
  const std::string text = "model,shape,types,count\nx,1x2x3,f16,4\nx,1x2x3,i8,5\n";
  EXPECT_THAT(cells(select_with(text, {.types = "f32"}).rows, {"count"}), ElementsAre("9"));
}

TEST(Selection, AFilterMarksTheModelsThatItCuts) {
  EXPECT_THAT(cells(select_rows({.catalogs = {"gemma"}, .filter = "^o$"}).rows, {"m", "model"}),
              ElementsAre("D gemma-7b-projections:bf16 (part)"));
  EXPECT_THAT(cells(select_rows({.catalogs = {"gemma"}, .filter = "bf16"}).rows, {"model"}),
              ::testing::AllOf(::testing::SizeIs(4), ::testing::Each("gemma-7b-projections:bf16")));
}

TEST(Selection, AFilterFindsAShapeAsARunPrintsIt) {
  EXPECT_THAT(
      cells(select_rows({.catalogs = {"gemma"}, .filter = "128x24576x3072"}).rows, {"name", "m"}),
      ElementsAre("gate_up 128"));
}

TEST(Selection, ReadsStandardInput) {
  std::istringstream piped("m,n,k\n7,8,9\n");
  std::streambuf* const real = std::cin.rdbuf(piped.rdbuf());
  const std::vector<PackedRow> rows = select_rows({.catalogs = {"-"}}).rows;
  std::cin.rdbuf(real);
  EXPECT_THAT(cells(rows, {"m", "n", "k"}), ElementsAre("7 8 9"));
}

TEST(Selection, RefusesBadInput) {
  const std::vector<std::pair<Selection, std::string>> cases = {
      {{}, "no problem is selected"},
      {{.catalogs = {"gema"}}, "did you mean 'gemma'?"},
      {{.catalogs = {"absent/ours.csv"}}, "cannot read absent/ours.csv: No such file"},
      {{.catalogs = {"gemma"}, .filter = "nothing"}, "--filter nothing matches none of the 13"},
      {{.catalogs = {"gemma"}, .filter = "("}, "--filter is not a regular expression"},
      {{.catalogs = {"gemma"}, .types = "bf61"}, "--types: unknown type 'bf61'"},
      {{.catalogs = {"gemma"}, .layout = "x"}, "--layout: layout must be"},
      {{.catalogs = {"gemma"}, .tokens = {0}}, "--tokens must be at least 1"},
      {{.catalogs = {"gemma"}, .tokens = {INT64_MAX}}, "overflows"},
      {{.shapes = {"12x34"}}, "--shape 12x34: shape must be MxNxK"},
      {{.cases = {"m=1,n=1,k=D,lda=20"}}, "at D=128: lda is 20"},
  };
  for (const auto& [selection, message] : cases) {
    const auto select = [&chosen = selection] { select_rows(chosen); };
    EXPECT_THAT(select, ::testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace gemmbench::testing
