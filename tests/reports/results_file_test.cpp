#include "reports/results_file.h"

#include <gmock/gmock.h>

#include "harness/gemm/errors.h"
#include "tests/reports/samples.h"
#include "tests/testing/environment.h"

namespace gemmbench::testing {
namespace {

using ::testing::HasSubstr;

gemmbench::Run read_back(const std::string& text) {
  const Scratch scratch;
  write_text(scratch / "run.json", text);
  return read_results(scratch / "run.json");
}

TEST(ResultsFile, LosesNothing) {
  gemmbench::Run run = sample_run();
  run.info = {"id", "date", "1.0", "gemmbench -x",   "box", "Xeon", 2, INT64_MAX, 3,
              4,    5,      0.1,   {{"a", "[{\\\""}}};
  run.results.push_back(
      timed("name=007,model=é,shape=2xDx3x4,tokens=9,types=c32,alpha=1-2i,ldb=7", 1.0 / 3));
  run.results.back().extra = {{"tiles", 1e-300}};
  run.results.back().message = std::string(40, '[');
  EXPECT_EQ(read_back(results_json(run)), run);
}

TEST(ResultsFile, ReadsVersionOneAsItWasFirstWritten) {
  const gemmbench::Run run = read_back(R"({"format_version": 1,
    "context": {"host_name": "box", "run_id": "r", "seed": 7, "labels": {"commit": "abc"}},
    "cases": [{"name": "up", "batch": 1, "m": 2, "n": 3, "k": 4, "a_type": "bf16", "layout": "nn",
               "backend": "cpu", "mode": "hardware", "status": "pass", "time_s": 0.25}]})");
  EXPECT_EQ(run.info,
            (RunInfo{.id = "r", .host = "box", .seed = 7, .labels = {{"commit", "abc"}}}));
  EXPECT_EQ(run.results.at(0).workload.problem.k, 4);
  EXPECT_EQ(run.results.at(0).time_s, 0.25);
}

TEST(ResultsFile, ReplacesBytesThatAreNotUtf8) {
  EXPECT_THAT(read_back(results_json(awkward_run())).info.host, ::testing::EndsWith("*y*\\\uFFFD"));
}

TEST(ResultsFile, RefusesOtherFilesByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {results_json(sample_run()).substr(0, 500), "not a whole JSON file: parse error at line"},
      {R"({"context": {}, "benchmarks": []})", "not a results file of gemmbench"},
      {R"({"format_version": 2})", "format_version is 2"},
      {R"({"format_version": 1})", "a results file needs"},
      {R"({"format_version": 1, "context": {"seed": "x"}, "cases": []})", "context: 'seed'"},
      {R"({"format_version": 1, "context": {}, "cases": [{"status": "pass"}]})",
       "case 1: m is missing"},
      {std::string(100000, '['), "nested more than 16 deep"},
  };
  for (const auto& [text, message] : cases) {
    const auto read = [&content = text] { read_back(content); };
    EXPECT_THAT(read, ::testing::ThrowsMessage<InputError>(HasSubstr("run.json: " + message)));
  }
}

}  // namespace
}  // namespace gemmbench::testing
