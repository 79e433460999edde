#include "harness/check/codec.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "harness/check/random.h"
#include "harness/check/strips.h"
#include "harness/selftest/model_kernel.h"
#include "tests/testing/host_rig.h"

namespace gemmbench::check {
namespace {

using selftest::problem_of;

using testing::HostRig;

constexpr std::array narrow_floats{Format::f16,  Format::bf16,     Format::e4m3fn,
                                   Format::e5m2, Format::e4m3fnuz, Format::e5m2fnuz,
                                   Format::e2m1, Format::e2m3,     Format::e3m2};

TEST(Codec, DecodesEveryCodeAsTheTableOfFormatsDoes) {
  for (const Format format : narrow_floats) {
    std::vector<uint16_t> codes(1 << info(format).bits);
    std::iota(codes.begin(), codes.end(), 0);
    std::vector<double> values(codes.size());
    decode_values(format, reinterpret_cast<std::byte*>(codes.data()), 2, std::ssize(codes),
                  values.data());
    for (const uint16_t code : codes) {
      const double want = decode(format, code);
      ASSERT_TRUE(std::isnan(want) ? std::isnan(values[code]) : values[code] == want)
          << info(format).name << " " << code;
    }
  }
}

TEST(Codec, RoundsTiesAndTheirNeighboursAsTheTableOfFormatsDoes) {
  for (const Format format : narrow_floats) {
    std::vector<float> values;
    for (uint64_t code = 0; decode(format, code) < info(format).max; ++code) {
      const auto tie = static_cast<float>((decode(format, code) + decode(format, code + 1)) / 2);
      values.insert(values.end(),
                    {tie, -tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 1e38F)});
    }
    if (format != Format::bf16) {
      values.insert(values.end(), {1e9F, -1e9F});
    }
    std::vector<uint16_t> codes(values.size());
    encode_values(format, values.data(), std::ssize(values),
                  reinterpret_cast<std::byte*>(codes.data()), 2);
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(codes[i], encode(format, values[i], Overflow::saturate))
          << info(format).name << " " << values[i];
    }
  }
}

TEST(Strips, FillEveryElementWhateverThePackingAndLayout) {
  const auto value_at = [](int64_t batch, int64_t line, int64_t at) {
    return static_cast<float>(derive(derive(batch, line), at) % 7) - 3;
  };
  for (const char* type : {"e2m1", "mxfp6_e3m2", "bf16"}) {
    for (const char* layout : {"nt", "tt"}) {
      for (const char* size : {"m=3,k=1031", "m=1031,k=3", "m=17,k=21"}) {
        for (const Packing packing : {Packing::k, Packing::mn}) {
          Problem problem =
              problem_of(fmt::format("batch=2,n=1,{},types={},layout={}", size, type, layout));
          problem.a.packing = packing;
          problem.a = dense_operand(problem, Role::a);
          const HostRig rig(problem, nullptr);
          const MatrixView view(problem, Role::a, rig.host());
          fill_operand<float>(view, [&](const Strip& strip, float* values) {
            for (int i = 0; i < strip.count; ++i) {
              values[i] = value_at(strip.batch, strip.line_of(i), strip.at_of(i));
            }
          });
          for (int64_t i = 0; i < 2 * view.lines * view.length; ++i) {
            const int64_t line = i / 2 % view.lines;
            const int64_t at = i / 2 / view.lines;
            ASSERT_EQ(view.element(i % 2, line, at).real(), value_at(i % 2, line, at))
                << type << " " << layout << " " << size;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace gemmbench::check
