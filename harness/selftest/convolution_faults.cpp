#include <cmath>
#include <utility>

#include "harness/gemm/planes.h"
#include "harness/selftest/faults.h"

namespace gemmbench::selftest {
namespace {

using Axes = std::array<SpatialAxis, 3>;

Model on_each_axis(const std::function<void(SpatialAxis&)>& change) {
  return {.pairing = [=](Axes& axes) { std::ranges::for_each(axes, change); }};
}

Model flushing(bool of_a) {
  return {.load = [=](const Input& x) {
    return x.of_a == of_a && std::abs(x.element()) < 0x1p-14 ? 0 : x.element();
  }};
}

Kernels geometry_faults() {
  constexpr auto forward =
      "conv_input=2x24x9x10,conv_filter=8x3x3,conv_pad=1x2,conv_stride=2x1,conv_dilation=1x2";
  constexpr auto data =
      "conv=bwd,conv_input=2x6x9x9,conv_filter=24x3x3,conv_pad=1,conv_stride=2,layout=nhwc,"
      "types=bf16,bf16,bf16";
  constexpr auto weights =
      "conv=wrw,conv_input=14x4x9x9,conv_filter=6x3x2,conv_pad=1,conv_stride=2,conv_dilation=2,"
      "types=f16,f16,f16";
  constexpr auto depthwise =
      "conv_input=2x8x6x7x7,conv_filter=8x3x3x3,conv_pad=1,conv_groups=8,types=i8";
  const Model flip = on_each_axis([](SpatialAxis& axis) { axis = flipped(axis); });
  const Model unit_stride = on_each_axis([](SpatialAxis& axis) { axis.stride = 1; });
  const Model undilated = on_each_axis([](SpatialAxis& axis) { axis.dilation = 1; });
  return {
      {"conv-filter-flipped", forward, flip},
      {"conv-filter-flipped-bwd", data, flip},
      {"conv-filter-flipped-wrw", weights, flip},
      {"conv-filter-flipped-in-depth",
       depthwise,
       {.pairing = [](Axes& axes) { axes[0] = flipped(axes[0]); }}},
      {"conv-padding-ignored", forward, on_each_axis([](SpatialAxis& axis) { axis.pad = 0; })},
      {"conv-paddings-swapped",
       forward,
       {.pairing = [](Axes& axes) { std::swap(axes[1].pad, axes[2].pad); }}},
      {"conv-padding-not-zeroed", forward, {.pads_with_last_pixel = true}},
      {"conv-padding-not-zeroed-wrw", weights, {.pads_with_last_pixel = true}},
      {"conv-stride-ignored", forward, unit_stride},
      {"conv-stride-ignored-bwd", data, unit_stride},
      {"conv-dilation-ignored", forward, undilated},
      {"conv-dilation-ignored-wrw", weights, undilated},
  };
}

Kernels other_faults() {
  constexpr auto deep = "conv_input=2x96x6x6,conv_filter=12x3x3,conv_pad=1";
  constexpr auto deep_half = "conv_input=2x96x6x6,conv_filter=12x3x3,conv_pad=1,types=f16,f16,f16";
  return {
      {"conv-one-product-lost",
       deep_half,
       {.load =
            [](const Input& x) { return !x.of_a && x.line == 57 && x.k == 4 ? 0 : x.value(); }}},
      {"conv-last-image-lost-wrw",
       "conv=wrw,conv_input=32x4x6x6,conv_filter=4x3x3,types=bf16,bf16,bf16",
       {.load = [](const Input& x) { return x.batch == 31 ? 0 : x.value(); }}},
      {"conv-groups-share-input",
       "conv_input=2x12x6x6,conv_filter=8x3x3,conv_groups=2",
       {.load = [](const Input& x) { return x.view.value(x.batch, x.line % 6, x.k); }}},
      {"conv-filter-layout-misread",
       "conv_input=2x12x6x6,conv_filter=8x3x3,layout=nhwc",
       {.misread =
            [](Problem& problem) {
              if (problem.convolution) {
                problem.convolution->channels_last[1] = false;
              }
            }}},
      // With a stride above the filter's size, some pixels of the input take no part.
      {"conv-unused-pixels-unwritten",
       "conv=bwd,conv_input=2x4x1x9,conv_filter=8x1x1,conv_stride=2",
       {.skips = [](const Output& c) { return c.col % 2 == 1; }}},
      {"conv-f16-accumulator", deep_half, {.arithmetic = {11}}},
      {"conv-tf32-inputs",
       deep,
       {.load = [](const Input& x) { return round_bits(x.element(), 11); }}},
      {"conv-output-truncated",
       deep_half,
       {.finish = [](const Output&, double x) { return truncate_bits(x, 11); }}},
      {"conv-subnormal-inputs-flushed", deep_half, flushing(true)},
      {"conv-subnormal-filter-flushed", deep_half, flushing(false)},
      {"conv-nan-lost-in-a-clamp",
       deep_half,
       {.finish = [](const Output&, double x) { return std::isnan(x) ? 65504 : x; }}},
  };
}

}  // namespace

Kernels convolution_faults() {
  return joined({geometry_faults(), other_faults()});
}

}  // namespace gemmbench::selftest
