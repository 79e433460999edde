#include "harness/gemm/type.h"

#include <gmock/gmock.h>

#include "tests/testing/errors.h"

namespace gemmbench {
namespace {

TEST(Type, CommonSpellingsAreAccepted) {
  for (const auto& [spelling, name] : {std::pair{"FP16", "f16"},
                                       {"float32", "f32"},
                                       {"int8", "i8"},
                                       {"BF16", "bf16"},
                                       {"mxfp8", "mxfp8_e4m3"},
                                       {"fp8:ROW", "e4m3fn:row"},
                                       {" nvfp4 ", "nvfp4"}}) {
    EXPECT_EQ(to_string(parse_type(spelling)), name);
  }
}

TEST(Type, AMisspellingSuggestsTheNearest) {
  EXPECT_THAT([] { parse_type("mxpf4"); }, testing::is_refused("did you mean 'mxfp4'"));
  EXPECT_THAT([] { parse_type("mxfp4:row"); }, testing::is_refused("without scales"));
}

TEST(Type, TheDefaultOutputFollowsTheInputs) {
  for (const auto& [input, output] : {std::pair{"bf16", "f32"},
                                      {"u8", "i32"},
                                      {"f64", "f64"},
                                      {"c32", "c32"},
                                      {"mxfp4", "f32"}}) {
    EXPECT_EQ(to_string(default_output_type(parse_type(input), parse_type(input))), output);
  }
}

}  // namespace
}  // namespace gemmbench
