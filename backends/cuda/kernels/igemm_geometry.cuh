// The convolution that the kernel is compiled for, as a product of matrices of chunks.
//
// A chunk is 16 bytes: consecutive channels of one pixel and one group, padded with zeros. It is
// wholly inside a tensor or wholly in its padding, so it takes one test and one copy. For backward
// weights, chunks run along M and N; in the other directions, along K.
#pragma once

#include "convolution_shape.cuh"
#include "elements.h"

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

constexpr __device__ u32 group_chunks(Source x) {
  return (x.channels + chunk_channels - 1) / chunk_channels;
}
constexpr __device__ u32 pixel_chunks(Source x) {
  return x.groups * group_chunks(x);
}
constexpr __device__ u32 all_chunks(Source x) {
  return x.outer * x.pixels * pixel_chunks(x);
}

constexpr __device__ Source filter_source() {
  const Source filter = filter_tensor();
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
  if (left) {
    return backward || weights ? output_tensor() : input_tensor();
  }
  return weights ? input_tensor() : filter_source();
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
