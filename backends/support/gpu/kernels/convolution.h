// A convolution as a matrix product whose operands are never written out: where element (line, k)
// of A or B, and element (row, column) of C, lie in the tensors. For CUDA and HIP, in C++17.
#ifndef GEMMBENCH_CONVOLUTION_H
#define GEMMBENCH_CONVOLUTION_H

#include "dialect.h"

#ifdef __HIP__
#define METHOD __attribute__((device, always_inline)) inline
#else
#define METHOD __device__ __forceinline__
#endif

enum class Direction { fwd, bwd, wrw };

struct Axis {
  int input, output, filter, pad, stride, dilation;
};

struct Geometry {
  int images, groups;
  int in_channels, out_channels;  ///< of one group
  Axis axes[3];                   ///< depth, height, width
};

// A recipe passes scalars, not structs, so an entry point takes these and makes a Geometry of them.
// clang-format off
#define GEOMETRY_PARAMETERS                                                    \
  int images, int groups, int in_channels, int out_channels,                   \
  int in_d, int out_d, int fil_d, int pad_d, int stride_d, int dilation_d,     \
  int in_h, int out_h, int fil_h, int pad_h, int stride_h, int dilation_h,     \
  int in_w, int out_w, int fil_w, int pad_w, int stride_w, int dilation_w
#define GEOMETRY_OF_PARAMETERS                                                 \
  Geometry{images, groups, in_channels, out_channels,                          \
           {{in_d, out_d, fil_d, pad_d, stride_d, dilation_d},                 \
            {in_h, out_h, fil_h, pad_h, stride_h, dilation_h},                 \
            {in_w, out_w, fil_w, pad_w, stride_w, dilation_w}}}
// clang-format on

/// GPUs have no integer division, so this multiplies by a reciprocal.
struct Divisor {
  u32 value = 1;
  u32 reciprocal = ~0U;

  Divisor() = default;
  METHOD explicit Divisor(u32 size) : value(size), reciprocal(~0U / (size > 0 ? size : 1)) {}

  /// Returns the remainder of `index`, and leaves the quotient in it.
  METHOD u32 take_digit(u32& index) const {
    const u32 estimate = (u32)((u64)index * reciprocal >> 32);
    const u32 rest = index - estimate * value;
    index = estimate + (rest >= value);
    return rest >= value ? rest - value : rest;
  }
};

/// How positions meet taps along one axis: in the tensor that the filter slides over, position p
/// and tap t read `origin + p * position_step + t * tap_step`, which holds zero outside `extent`.
struct Window {
  Divisor positions, taps;
  int extent, origin, position_step, tap_step;
  /// Position p is `first_position + p * position_gap` of `all_positions`, and likewise for taps.
  int first_position, position_gap, all_positions;
  int first_tap, tap_gap, all_taps;
};

FUNCTION Window forward_window(const Axis& x) {
  return {Divisor(x.output),
          Divisor(x.filter),
          x.input,
          -x.pad,
          x.stride,
          x.dilation,
          0,
          1,
          x.output,
          0,
          1,
          x.filter};
}

/// The input positions that leave `phase` when divided by the stride all meet the same taps, at
/// even gaps. Taken alone they are a convolution of stride 1, with no products of zeros.
FUNCTION Window backward_window(const Axis& x, int phase) {
  int taps = x.stride == 1 ? x.filter : 0;
  int first = 0;
  int gap = 1;
#pragma unroll 1
  for (int tap = x.filter - 1; x.stride > 1 && tap >= 0; --tap) {
    if ((phase + x.pad - tap * x.dilation) % x.stride == 0) {
      gap = taps > 0 ? first - tap : 1;
      first = tap;
      ++taps;
    }
  }
  const int positions = (x.input - phase + x.stride - 1) / x.stride;
  const int origin = (phase + x.pad - first * x.dilation) / x.stride;
  return {Divisor(positions),
          Divisor(taps),
          x.output,
          origin,
          1,
          -gap * x.dilation / x.stride,
          phase,
          x.stride,
          x.input,
          first,
          gap,
          x.filter};
}

/// What one index of an operand contributes to an element's place. The element is at the sum of its
/// line's and its step's offsets, which count elements and wrap around.
struct Place {
  u32 offset;
  int at[3];  ///< only in the tensor that the filter slides over
};

/// One product of a convolution: a group and, for backward data, one of stride_d * stride_h *
/// stride_w phases, whose m and k differ and may be 0. Tensors have fewer than 2^31 elements.
///
///     fwd   output[pixel, out channel]          = input  x filter, over taps and in channels
///     bwd   input[pixel, in channel]            = output x filter, over taps and out channels
///     wrw   filter[out channel, channel + tap]  = output x input,  over pixels
///
/// `rank` is 2 or 3, or 0 for one tap with no stride or padding, which needs no bounds.
template <Direction direction, int rank, bool in_nhwc, bool fil_nhwc, bool out_nhwc>
class ImplicitGemm {
  static constexpr bool backward = direction == Direction::bwd;
  static constexpr bool weights = direction == Direction::wrw;
  static constexpr bool slid_nhwc = backward ? out_nhwc : in_nhwc;
  static constexpr bool dense_nhwc = backward ? in_nhwc : out_nhwc;

 public:
  /// In the index that runs over taps and channels.
  static constexpr bool channels_fastest = fil_nhwc || (slid_nhwc && !weights);

  u32 m, n, k;

  METHOD ImplicitGemm(const Geometry& g, u32 group, u32 phase)
      : group_(group),
        groups_(g.groups),
        slid_channels_(backward ? g.out_channels : g.in_channels),
        dense_channels_(backward ? g.in_channels : g.out_channels) {
    u32 positions = 1;
    u32 taps = 1;
#pragma unroll
    for (int i = 2; i >= 3 - rank; --i) {
      const Axis& axis = g.axes[i];
      const Window& w = windows_[i] =
          backward ? backward_window(axis, phase % axis.stride) : forward_window(axis);
      phase /= axis.stride;
      positions *= w.positions.value;
      taps *= w.taps.value;
      slid_pixels_ *= w.extent;
      dense_pixels_ *= w.all_positions;
      all_taps_ *= w.all_taps;
    }
    if (rank == 0) {
      positions = slid_pixels_ = dense_pixels_ =
          g.axes[0].input * g.axes[1].input * g.axes[2].input;
    }
    positions_ = Divisor(positions);
    taps_ = Divisor(taps);
    m = weights ? dense_channels_ : g.images * positions;
    n = weights ? slid_channels_.value * taps : dense_channels_;
    k = weights ? g.images * positions : slid_channels_.value * taps;
  }

  METHOD Place a_line(u32 row) const {
    return weights ? Place{dense_channel(row)} : slid_pixel(row);
  }
  METHOD Place a_step(u32 at) const { return weights ? Place{dense_pixel(at)} : slid_tap(at); }
  METHOD Place b_line(u32 column) const {
    return weights ? slid_tap(column) : Place{filter_line(column)};
  }
  METHOD Place b_step(u32 at) const { return weights ? slid_pixel(at) : Place{filter_tap(at)}; }

  /// False in the padding, where the element is zero and its offset means nothing.
  METHOD bool a_inside(const Place& line, const Place& step) const {
    return weights || inside(line, step);
  }
  METHOD bool b_inside(const Place& line, const Place& step) const {
    return !weights || inside(line, step);
  }

  /// An element of C is at the sum of these.
  METHOD u32 c_row(u32 row) const { return weights ? (group_ * m + row) * n : dense_pixel(row); }
  METHOD u32 c_column(u32 column) const { return weights ? column : dense_channel(column); }

 private:
  METHOD bool inside(const Place& line, const Place& step) const {
    bool all = true;
#pragma unroll
    for (int i = 3 - rank; i < 3; ++i) {
      all &= (u32)(line.at[i] + step.at[i]) < (u32)windows_[i].extent;
    }
    return all;
  }

  // The filter slides over one tensor. The other, called dense, has an element for each position.

  FUNCTION u32 pixel_offset(bool nhwc, u32 channels, u32 pixels, u32 image, u32 pixel) {
    return nhwc ? (image * pixels + pixel) * channels : image * channels * pixels + pixel;
  }

  METHOD Place slid_pixel(u32 index) const {
    Place place = {};
    u32 pixel = rank == 0 ? positions_.take_digit(index) : 0;
    u32 pitch = 1;
#pragma unroll
    for (int i = 2; i >= 3 - rank; --i) {
      const Window& w = windows_[i];
      place.at[i] = w.origin + w.positions.take_digit(index) * w.position_step;
      pixel += place.at[i] * pitch;
      pitch *= w.extent;
    }
    place.offset =
        pixel_offset(slid_nhwc, groups_ * slid_channels_.value, slid_pixels_, index, pixel);
    return place;
  }

  METHOD u32 dense_pixel(u32 index) const {
    u32 pixel = backward && rank > 0 ? 0 : positions_.take_digit(index);
    u32 pitch = 1;
#pragma unroll
    for (int i = 2; backward && i >= 3 - rank; --i) {
      const Window& w = windows_[i];
      pixel += (w.first_position + w.positions.take_digit(index) * w.position_gap) * pitch;
      pitch *= w.all_positions;
    }
    return pixel_offset(dense_nhwc, groups_ * dense_channels_, dense_pixels_, index, pixel);
  }

  METHOD u32 dense_channel(u32 channel) const {
    return (group_ * dense_channels_ + channel) * (dense_nhwc ? 1 : dense_pixels_);
  }

  struct Tap {
    u32 channel;
    u32 at[3];
  };

  METHOD Tap tap_of(u32 index) const {
    Tap tap = {index};
    if (rank > 0) {
      u32 rest = channels_fastest ? index : taps_.take_digit(tap.channel);
      if (channels_fastest) {
        tap.channel = slid_channels_.take_digit(rest);
      }
#pragma unroll
      for (int i = 2; i >= 3 - rank; --i) {
        tap.at[i] = i == 3 - rank ? rest : windows_[i].taps.take_digit(rest);
      }
    }
    return tap;
  }

  METHOD Place slid_tap(u32 index) const {
    const Tap tap = tap_of(index);
    const u32 channel = group_ * slid_channels_.value + tap.channel;
    Place place = {};
    u32 pixel = 0;
#pragma unroll
    for (int i = 3 - rank; i < 3; ++i) {
      place.at[i] = tap.at[i] * windows_[i].tap_step;
      pixel = pixel * windows_[i].extent + place.at[i];
    }
    place.offset = slid_nhwc ? pixel * groups_ * slid_channels_.value + channel
                             : channel * slid_pixels_ + pixel;
    return place;
  }

  METHOD u32 filter_line(u32 channel) const {
    return backward ? channel * (fil_nhwc ? 1 : all_taps_) : (group_ * n + channel) * k;
  }

  METHOD u32 filter_tap(u32 index) const {
    if (!backward && channels_fastest == fil_nhwc) {
      return index;
    }
    const Tap tap = tap_of(index);
    u32 pixel = 0;
#pragma unroll
    for (int i = 3 - rank; i < 3; ++i) {
      const Window& w = windows_[i];
      pixel = pixel * w.all_taps + w.first_tap + tap.at[i] * w.tap_gap;
    }
    if (backward) {
      const u32 out_channel = group_ * slid_channels_.value + tap.channel;
      return pixel_offset(fil_nhwc, dense_channels_, all_taps_, out_channel, pixel);
    }
    return tap.channel * all_taps_ + pixel;
  }

  u32 group_, groups_;
  Divisor slid_channels_;
  u32 dense_channels_;
  u32 slid_pixels_ = 1;
  u32 dense_pixels_ = 1;
  u32 all_taps_ = 1;
  Divisor positions_, taps_;
  Window windows_[3] = {};
};

#endif
