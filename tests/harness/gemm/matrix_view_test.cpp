#include "harness/gemm/matrix_view.h"

#include <gmock/gmock.h>

#include "harness/gemm/workload.h"

namespace gemmbench {
namespace {

MatrixView view(std::string_view text, Role role, void* data, void* scales = nullptr) {
  return {parse_workload(parse_case(text)).problem, role, {{data, data, data, scales, scales}}};
}

TEST(MatrixView, TheFirstCodeIsInTheLowBits) {
  std::array<uint8_t, 4> bytes = {0x21, 0x43, 0x65, 0x07};
  const MatrixView along_k = view("shape=1x2x4,types=e2m1,layout=nn", Role::b, bytes.data());
  EXPECT_EQ(along_k.code(0, 0, 1), 2);
  EXPECT_EQ(along_k.code(0, 1, 0), 3);
  EXPECT_EQ(along_k.code(0, 0, 2), 5);
  const MatrixView along_n =
      view("shape=1x2x4,types=e2m1,layout=nn,b_packing=mn", Role::b, bytes.data());
  EXPECT_EQ(along_n.code(0, 1, 0), 2);
  EXPECT_EQ(along_n.code(0, 0, 1), 3);
}

TEST(MatrixView, FourSixBitCodesFillThreeBytes) {
  std::array<uint8_t, 3> bytes{};
  const MatrixView a = view("shape=1x1x4,types=e2m3", Role::a, bytes.data());
  a.set_code(0, 0, 1, 0x3f);
  a.set_code(0, 0, 3, 0x21);
  EXPECT_THAT(bytes, ::testing::ElementsAre(0xc0, 0x0f, 0x84));
}

TEST(MatrixView, ValuesAreScaledAndConjugated) {
  std::array<uint8_t, 64> codes{};
  codes[48] = 0x07;
  std::array<uint8_t, 4> scales = {127, 127, 127, 129};
  EXPECT_EQ(view("shape=2x1x64,types=mxfp4", Role::a, codes.data(), scales.data()).value(0, 1, 32),
            24.0);
  std::complex<float> z(1, 2);
  EXPECT_EQ(view("shape=1x1x1,types=c32,layout=hn", Role::a, &z).value(0, 0, 0),
            std::complex(1.0, -2.0));
}

}  // namespace
}  // namespace gemmbench
