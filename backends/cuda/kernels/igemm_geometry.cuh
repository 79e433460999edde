// The convolution that the kernel is compiled for, as a product of matrices of chunks.
//
// A chunk is 16 bytes: consecutive channels of one pixel and one group, padded with zeros. It is
// wholly inside a tensor or wholly in its padding, so it takes one test and one copy.
#pragma once

#include "convolution.h"
#include "elements.h"

constexpr Direction direction = Direction::DIRECTION;
constexpr bool backward = direction == Direction::bwd;
/// Here chunks run along M and N; in the other directions, along K.
constexpr bool weights = direction == Direction::wrw;

constexpr Axis depth = {AXIS_D}, height = {AXIS_H}, width = {AXIS_W};
constexpr int in_pixels = depth.input * height.input * width.input;
constexpr int out_pixels = depth.output * height.output * width.output;
constexpr int taps = depth.filter * height.filter * width.filter;
constexpr int phases = backward ? depth.stride * height.stride * width.stride : 1;
constexpr bool meets_padding = backward || depth.pad + height.pad + width.pad > 0;

/// f32 is multiplied as three bf16 pieces.
constexpr int pieces = A_FORMAT == F32 ? 3 : 1;
constexpr int chunk_channels = A_FORMAT == I8 ? 16 : 8;
constexpr int in_chunks = (IN_CHANNELS + chunk_channels - 1) / chunk_channels;
constexpr int out_chunks = (OUT_CHANNELS + chunk_channels - 1) / chunk_channels;

/// The operands have their channels last, and the result is as the caller wants it.
typedef ImplicitGemm<direction, RANK, !backward || IN_NHWC, true, backward || weights || OUT_NHWC>
    Product;

FUNCTION Product product_of(int in_channels, int out_channels, u32 group, u32 phase) {
  return Product({IMAGES, GROUPS, in_channels, out_channels, {{AXIS_D}, {AXIS_H}, {AXIS_W}}}, group,
                 phase);
}

/// A tensor as the caller stores it. Strides count elements.
struct Source {
  u32 outer, pixels, groups, channels;
  u32 outer_stride, pixel_stride, group_stride, channel_stride;

  constexpr __device__ u32 group_chunks() const {
    return (channels + chunk_channels - 1) / chunk_channels;
  }
  constexpr __device__ u32 pixel_chunks() const { return groups * group_chunks(); }
  constexpr __device__ u32 chunks() const { return outer * pixels * pixel_chunks(); }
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

constexpr __device__ Source filter_source() {
  const Source filter = dense(GROUPS * OUT_CHANNELS, taps, 1, IN_CHANNELS, FIL_NHWC);
  // Backward data sums over the output channels, so they are the ones in a chunk.
  const Source turned = {IN_CHANNELS,
                         taps,
                         GROUPS,
                         OUT_CHANNELS,
                         filter.channel_stride,
                         filter.pixel_stride,
                         OUT_CHANNELS * filter.outer_stride,
                         filter.outer_stride};
  return backward ? turned : filter;
}

/// A is the left operand, and B the right.
constexpr __device__ Source source_of(bool left) {
  const Source input = dense(IMAGES, in_pixels, GROUPS, IN_CHANNELS, IN_NHWC);
  const Source output = dense(IMAGES, out_pixels, GROUPS, OUT_CHANNELS, OUT_NHWC);
  if (left) {
    return backward || weights ? output : input;
  }
  return weights ? input : filter_source();
}

/// One group's and one phase's product. Offsets count chunks.
struct Chunks {
  Product product;
  Product one_line;  ///< with a single input channel

  __device__ Chunks(u32 group, u32 phase)
      : product(product_of(backward ? IN_CHANNELS : in_chunks,
                           backward || weights ? out_chunks : OUT_CHANNELS, group, phase)),
        one_line(product_of(1, out_chunks, group, phase)) {}

  __device__ Place line(bool left, u32 index) const {
    if (backward && !left) {
      return {index * taps * GROUPS * out_chunks};
    }
    return left ? product.a_line(index) : product.b_line(index);
  }

  __device__ Place step(bool left, u32 index) const {
    if (backward && !left) {
      const u32 chunk_and_tap = one_line.b_step(index).offset;
      return {chunk_and_tap % taps * GROUPS * out_chunks + chunk_and_tap / taps};
    }
    return left ? product.a_step(index) : product.b_step(index);
  }

  __device__ bool inside(bool left, const Place& line, const Place& step) const {
    return !meets_padding || (left ? product.a_inside(line, step) : product.b_inside(line, step));
  }
};
