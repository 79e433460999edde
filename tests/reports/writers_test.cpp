#include <gmock/gmock.h>

#include <pugixml.hpp>

#include "reports/csv.h"
#include "reports/junit.h"
#include "reports/markdown.h"
#include "reports/printable.h"
#include "reports/prometheus.h"
#include "tests/reports/samples.h"

namespace gemmbench::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Csv, HasTheDocumentedColumnsAndLeavesOutWhatWasNotMeasured) {
  const std::string text = results_csv(sample_run());
  EXPECT_THAT(text, StartsWith("name,batch,m,n,k,a_type,b_type,c_type,layout,count,"));
  EXPECT_THAT(text,
              HasSubstr("backend,device,mode,kernel,status,expected,stage,message,checked_shape,"
                        "compile_s,compile_peak_bytes,ir_lines,binary_bytes,load_s,prepare_s,"
                        "time_s,gflops,effective_bits"));
  EXPECT_THAT(text, HasSubstr("cpu,Xeon,hardware,tuned,pass,,time,,,,,,,,,0.002,250,,"));
}

TEST(Csv, FormulasAreTextAndNumbersAreNumbers) {
  EXPECT_EQ(shapes_csv({PackedRow(to_fields(timed("name==A1,shape=1x2x3,alpha=-2", 1).workload))}),
            "name,batch,m,n,k,a_type,b_type,c_type,layout,count,alpha\n"
            "'=A1,1,1,2,3,f32,f32,f32,nt,1,-2\n");
  EXPECT_THAT(results_csv(awkward_run()), Not(ContainsRegex("[\n,]\"?=")));
}

TEST(Junit, FailsTheWrongSkipsTheEmulatedAndReportsWhatNeverRan) {
  gemmbench::Run run = sample_run();
  run.info.planned_cases = 5;
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(results_junit(run).c_str()));
  const auto query = [&](const char* path) {
    return pugi::xpath_query(path).evaluate_string(document);
  };
  EXPECT_EQ(query("concat(/*/@tests, /*/@failures, /*/@skipped, /*/@errors)"), "4111");
  EXPECT_EQ(query("//testcase[skipped]/@classname"), "gemmbench.aie");
  EXPECT_EQ(query("//failure"),
            "wrong: 3 elements differ\nall in the last row\ngemmbench --seed 5");
  EXPECT_EQ(query("//error/@message"), "2 cases never ran");
}

TEST(Junit, SkipsAnExpectedFailure) {
  Result result = wrong("shape=1x2x3");
  result.expected = "old driver";
  EXPECT_THAT(results_junit({.results = {result}}),
              HasSubstr(R"(<skipped message="expected (old driver): wrong)"));
}

TEST(Junit, HoldsOnlyWhatXmlAllows) {
  const std::string text = results_junit(awkward_run());
  EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
  EXPECT_THAT(text, Not(HasSubstr("<b>")));
}

TEST(Prometheus, UsesBaseUnitsAndGivesOnlyRightCasesASpeed) {
  const std::string text = results_prometheus(sample_run());
  EXPECT_THAT(text,
              ContainsRegex("gemmbench_kernel_seconds\\{[^}]*mode=\"hardware\"[^}]*\\} 0.002"));
  EXPECT_THAT(text, ContainsRegex("gemmbench_throughput_flops\\{[^}]*\\} 250000000000"));
  EXPECT_THAT(text, ContainsRegex("gemmbench_case_status\\{[^}]*status=\"wrong\"\\} 1"));
  EXPECT_THAT(text, HasSubstr("\"} 1798761600"));
  EXPECT_THAT(text, Not(ContainsRegex("throughput_flops\\{[^}]*(down|aie)")));
}

TEST(Prometheus, NeverRepeatsASampleOrBreaksALabel) {
  const Result result = timed("shape=1x2x3", 1);
  const gemmbench::Run twice{.results = {result, result}};
  EXPECT_EQ(metric_families({&twice, 1}).at(0).metric.size(), 1);
  EXPECT_THAT(results_prometheus(awkward_run()),
              HasSubstr(R"(label_ci_job="=1+1|<b>\"x\"</b>&\\x1b[2J @ann #12 *y*\\)"));
}

TEST(Markdown, HasARowAShapeAndAColumnABackend) {
  EXPECT_THAT(results_markdown(sample_run()),
              HasSubstr("| Name | Shape | Types | Layout | cpu<br>Xeon | aie: legal as it stands | "
                        "aie<br>npu2 (emulated) |\n"
                        "| --- | --- | --- | --- | --- | --- | --- |\n"
                        "| up | 1x8x4 | f32,f32,f32 | nt | Yes: 2.00 ms, 250 GFLOP/s | "
                        "No: M is below 4 | Emulated only: right |\n"
                        "| down | 1x4x8 | f32,f32,f32 | nt | No: wrong: 3 elements differ | "
                        "not run | not run |\n"));
}

TEST(Markdown, NeverSaysYesWithoutHardware) {
  gemmbench::Run run = {.results = {emulated("shape=4x4x4"), timed("shape=1x2x3", 1)}};
  run.results[0].legal_as_is = true;
  run.results[1].status = Status::compiled;
  EXPECT_THAT(results_markdown(run), Not(HasSubstr("Yes")));
}

TEST(Markdown, TextIsNotMarkup) {
  EXPECT_EQ(markdown_text("a|<b>\n*c* _d_ e_f [g](h) @ann #12"),
            R"(a\|\<b\> \*c\* \_d\_ e_f \[g\](h) @&#8203;ann #&#8203;12)");
  EXPECT_THAT(results_markdown(awkward_run()), Not(ContainsRegex("<b>|@ann|1\\||\x1b")));
}

TEST(Printable, SpellsOutControlsAndCutsBetweenCharacters) {
  EXPECT_EQ(printable("é\x1b\u009b\r\n\xc3"), "é\\x1b\\x9b\\x0d\n\uFFFD");
  EXPECT_EQ(shortened("éééééé", 5), "éé...");
  EXPECT_EQ(shortened("ééééé", 5), "ééééé");
}

}  // namespace
}  // namespace gemmbench::testing
