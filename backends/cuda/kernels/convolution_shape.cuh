// The convolution that a kernel is compiled for, and where its tensors keep their elements.
#pragma once

#include "convolution.h"

constexpr Direction direction = Direction::DIRECTION;
constexpr bool backward = direction == Direction::bwd;
constexpr bool weights = direction == Direction::wrw;

constexpr Axis depth = {AXIS_D}, height = {AXIS_H}, width = {AXIS_W};
constexpr int in_pixels = depth.input * height.input * width.input;
constexpr int out_pixels = depth.output * height.output * width.output;
constexpr int taps = depth.filter * height.filter * width.filter;

/// A tensor as the caller stores it. Strides count elements.
struct Source {
  u32 outer, pixels, groups, channels;
  u32 outer_stride, pixel_stride, group_stride, channel_stride;
};

constexpr __device__ Source dense(u32 outer, u32 pixels, u32 groups, u32 channels, bool nhwc) {
  const u32 channel_stride = nhwc ? 1 : pixels;
  return {outer,
          pixels,
          groups,
          channels,
          groups * channels * pixels,
          nhwc ? groups * channels : 1,
          channels * channel_stride,
          channel_stride};
}

constexpr __device__ Source input_tensor() {
  return dense(IMAGES, in_pixels, GROUPS, IN_CHANNELS, IN_NHWC);
}
constexpr __device__ Source output_tensor() {
  return dense(IMAGES, out_pixels, GROUPS, OUT_CHANNELS, OUT_NHWC);
}
constexpr __device__ Source filter_tensor() {
  return dense(GROUPS * OUT_CHANNELS, taps, 1, IN_CHANNELS, FIL_NHWC);
}
