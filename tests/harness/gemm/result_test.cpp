#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "harness/gemm/result_columns.h"
#include "harness/gemm/result_json.h"
#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

TEST(Result, SurvivesJson) {
  const Result result{
      .workload = parse_workload(parse_case("name=007,shape=2x3x4,types=bf16,lda=9,tokens=2")),
      .mode = Mode::compile_only,
      .status = Status::out_of_memory,
      .message = "two\nlines",
      .legal_as_is = false,
      .ir_lines = 458000,
      .time_s = 0.1,
      .extra = {{"l2_bytes", 3}}};
  const auto object = result_to_json(result);
  EXPECT_EQ(object["name"], "007");
  EXPECT_EQ(object["m"], 2);
  EXPECT_EQ(object["status"], "out-of-memory");
  EXPECT_FALSE(object.contains("gflops"));
  EXPECT_EQ(result_from_json(nlohmann::ordered_json::parse(object.dump())), result);
}

TEST(Result, FiguresWithoutAColumnAreExtra) {
  Result result;
  set_field(result, "registers", 128.0);
  set_field(result, "occupancy", 0.5);
  EXPECT_EQ(result.registers, 128);
  EXPECT_EQ(result.extra.at("occupancy"), 0.5);
  EXPECT_THAT([&] { set_field(result, "time_s", "fast"); },
              testing::is_refused("time_s: expected a number"));
}

}  // namespace
}  // namespace gemmbench
