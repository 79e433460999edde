#include <gmock/gmock.h>

#include "tests/backends/cpu/host_case.h"

namespace gemmbench::testing {
namespace {

/// Element i of a tensor, in NCHW order, is i * factor % modulus - modulus / 2.
struct Ramp {
  int64_t factor;
  int64_t modulus;
};
constexpr Ramp input{5, 11};
constexpr Ramp filter{3, 7};
constexpr Ramp output{2, 5};

template <class Visit>
void in_nchw_order(const MatrixView& view, const Visit& visit) {
  for (int64_t i = 0; i < view.batches * view.lines * view.length; ++i) {
    visit(i, i / view.length / view.lines, i / view.length % view.lines, i % view.length);
  }
}

std::vector<double> convolve(const std::string& text, Ramp a, Ramp b) {
  HostCase host(problem_of(text));
  for (const auto& [role, ramp] : {std::pair{Role::a, a}, {Role::b, b}}) {
    const MatrixView view = host.view(role);
    in_nchw_order(view, [&, ramp = ramp](int64_t i, auto... place) {
      const int64_t value = i * ramp.factor % ramp.modulus - ramp.modulus / 2;
      view.set_element(place..., static_cast<double>(value));
    });
  }
  host.run(*open_cpu(), "reference");
  const MatrixView c = host.view(Role::c);
  std::vector<double> values;
  in_nchw_order(c, [&](int64_t, auto... place) { values.push_back(c.element(place...).real()); });
  return values;
}

/// The expected values are those of PyTorch 1.13's conv2d or conv3d, and of its autograd.
void expect_results(const std::string& geometry, const std::vector<double>& forward,
                    const std::vector<double>& data, const std::vector<double>& weights) {
  for (const char* storage : {"layout=nchw", "layout=nhwc,types=i8", "layout=nhwc/nchw/nhwc"}) {
    const std::string text = geometry + "," + storage;
    EXPECT_EQ(convolve(text + ",conv=fwd", input, filter), forward) << text;
    EXPECT_EQ(convolve(text + ",conv=bwd", output, filter), data) << text;
    EXPECT_EQ(convolve(text + ",conv=wrw", output, input), weights) << text;
  }
}

TEST(ReferenceConvolution, AgreesWithPyTorchOnGroupsStridesAndDilation) {
  expect_results(
      "conv_input=1x2x4x5,conv_filter=2x3x2,conv_stride=2x1,conv_pad=1x0,conv_dilation=1x3,"
      "conv_groups=2",
      {-22, 10, 18, -31, 7, 5, -34, 20},
      {-6, 0, 0, 2, 0,  -10, 3, 0, 4, 0,   6, -3, 0, -2, 1, 4, -2, 0, -4, 2,
       0,  0, 0, 3, -6, -1,  4, 0, 2, -10, 0, 0,  0, 0,  6, 0, -2, 0, 0,  4},
      {-7, 8, 17, 13, 14, -12, 8, -6, -14, -10, -11, 15});
}

TEST(ReferenceConvolution, AgreesWithPyTorchInThreeDimensions) {
  expect_results(
      "conv_input=2x2x3x2x2,conv_filter=1x2x1x2,conv_stride=2x1x2,conv_pad=1x0x0",
      {-30, 3, -19, -16, 3, 3, -16, -13},
      {-6, 2,  0,  0, -6, 0, 3,  0, 6, -2, -3, 1,  -2, 6,  0,  0, 4, -4, -2, 2,  2, -6, -1, 3,
       3,  -1, -6, 2, 0,  0, -6, 0, 0, 0,  6,  -2, 1,  -3, -2, 6, 0, 0,  4,  -4, 0, 0,  2,  -6},
      {9, -9, 10, 10, -9, 6, 10, -12});
}

}  // namespace
}  // namespace gemmbench::testing
