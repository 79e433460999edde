#include "reports/terminal.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "harness/gemm/text.h"
#include "tests/reports/samples.h"

namespace gemmbench::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

std::string printed(const gemmbench::Run& run, bool interactive = false) {
  char* buffer = nullptr;
  size_t size = 0;
  std::FILE* out = open_memstream(&buffer, &size);
  TerminalReport report(out, interactive);
  report.begin(run.results);
  for (const Result& result : run.results) {
    report.progress(result.workload.name, 1, 3, 75);
    report.row(result);
  }
  report.end(run);
  std::fclose(out);
  std::string text(buffer, size);
  std::free(buffer);
  return text;
}

TEST(Terminal, ShowsARowACaseAndWhatToDoAboutAFailure) {
  const std::string text = printed(sample_run());
  EXPECT_THAT(text, ContainsRegex("up +1x8x4 +f32,f32,f32 +nt +cpu +tuned +2.00 ms +250 +pass\n"));
  EXPECT_THAT(text, HasSubstr("wrong\n    3 elements differ\n    all in the last row\n"
                              "    rerun: gemmbench --seed 5\n"));
  EXPECT_THAT(text, HasSubstr("3 cases: 1 emulated-ok, 1 pass, 1 wrong"));
  EXPECT_THAT(text, HasSubstr("seed 5"));
  EXPECT_THAT(text, Not(HasSubstr("777")));
}

TEST(Terminal, AnEmulatedRunHasABoundAndNoSpeed) {
  const std::string text = printed({.results = {emulated("shape=1x8x4")}});
  EXPECT_THAT(text, ContainsRegex("time bound.*>= 4.00 ms +emulated-ok"));
  EXPECT_THAT(text, HasSubstr("illegal as it stands: M is below 4"));
  EXPECT_THAT(text, Not(ContainsRegex("GFLOP|compile|Yes|pass")));
}

TEST(Terminal, OnlyAnInteractiveOneHasProgressAndEscapes) {
  EXPECT_THAT(printed(sample_run(), true), HasSubstr("[1/3, 1:15 left] down"));
  EXPECT_THAT(printed(awkward_run(), true), Not(HasSubstr("\x1b[2J")));
  EXPECT_EQ(printed(awkward_run()).find_first_of("\x1b\r\xff"), std::string::npos);
}

TEST(Terminal, FitsWideCasesIn120Columns) {
  Result result = timed("name=attention_scores,shape=16x128x256000x3072,types=mxfp8,mxfp8_e5m2", 1);
  result.compile_s = 1;
  for (int word = 0; word < 50; ++word) {
    result.message += "word ";
  }
  for (const std::string& line : split(printed({.results = {result}}), '\n')) {
    EXPECT_LE(line.size(), 120) << line;
  }
}

TEST(Terminal, EndsWithStepTimesAndTheFastestKernel) {
  const std::string row = "model=x,shape=Dx2x3,tokens=16,count=10";
  const std::string text = printed({.results = {timed(row, 0.003), timed(row, 0.002, "other")}});
  EXPECT_THAT(text, HasSubstr("x on cpu   D=16: 20.0 ms"));
  EXPECT_THAT(text, HasSubstr("other, 2.00 ms (tuned takes 1.50x as long)"));
}

}  // namespace
}  // namespace gemmbench::testing
