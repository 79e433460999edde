#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gemmbench {

/// Which tensor a convolution computes from the other two: the output, the input's gradient or the
/// filter's. The values are part of the plug-in interface.
enum class Direction : uint32_t { forward, backward_data, backward_weights };

/// "fwd", "bwd" or "wrw". Parsing also takes the long names, and throws an InputError.
std::string_view to_string(Direction direction);
Direction parse_direction(std::string_view name);

/// Along one axis, tap t of output position o meets input position o * stride + t * dilation - pad.
/// Positions outside the input hold zero.
struct SpatialAxis {
  int64_t input = 1;
  int64_t filter = 1;
  int64_t pad = 0;
  int64_t stride = 1;
  int64_t dilation = 1;

  /// The input positions from the first tap to the last.
  int64_t reach() const { return (filter - 1) * dilation + 1; }
  int64_t output() const { return (input + 2 * pad - reach()) / stride + 1; }
  int64_t input_at(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad;
  }
  bool operator==(const SpatialAxis&) const = default;
};

/// A dense tensor: [outer][channel][pixel], or [outer][pixel][channel] with `channels_last`. Pixels
/// run over depth, height and width, width fastest. Strides count elements.
struct Tensor {
  int64_t outer;     ///< images or, in the filter, output channels
  int64_t channels;  ///< of all groups or, in the filter, the input channels of one
  std::array<int64_t, 3> extent;
  bool channels_last;

  int64_t pixels() const { return extent[0] * extent[1] * extent[2]; }
  int64_t elements() const { return outer * channels * pixels(); }
  int64_t outer_stride() const { return channels * pixels(); }
  int64_t channel_stride() const { return channels_last ? 1 : pixels(); }
  int64_t pixel_stride() const { return channels_last ? channels : 1; }
};

/// The geometry of a convolution, as deep-learning libraries define it: the filter is not flipped.
/// "Input" and "output" are those of the forward direction, whichever is computed.
struct Convolution {
  Direction direction = Direction::forward;
  int rank = 2;  ///< 2 or 3; with 2, the first of `axes` has its defaults
  int64_t images = 1;
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;
  std::array<SpatialAxis, 3> axes{};    ///< depth, height, width
  std::array<bool, 3> channels_last{};  ///< of the input, the filter and the output

  Tensor input() const;
  Tensor filter() const;
  Tensor output() const;
  bool operator==(const Convolution&) const = default;
};

/// Throws an InputError that says why the geometry is impossible.
void validate(const Convolution& convolution);

/// One value of each axis in use, such as "3x3".
std::string axes_text(const Convolution& convolution, int64_t SpatialAxis::* member);

/// "fwd 4x3x224x224 * 64x11x11 pad 2x2 stride 4x4", leaving out what has its default.
std::string to_string(const Convolution& convolution);

/// "nchw", "nhwc", "ncdhw" or "ndhwc"; where the three tensors differ, one for each, with slashes.
std::string layout_of(const Convolution& convolution);
/// Whether a layout is meant for a convolution: a GEMM's has two letters.
inline bool is_tensor_layout(std::string_view text) {
  return text.size() >= 4;
}
/// The inverse of `layout_of`, giving `channels_last`. Throws an InputError.
std::array<bool, 3> parse_tensor_layouts(std::string_view text);

}  // namespace gemmbench
