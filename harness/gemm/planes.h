#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/gemm/matrix_view.h"

// In every direction, a convolution is a matrix product for each group, whose elements are planes
// of pixels: C[i][j] is the sum over r of A[i][r] and B[j][r], slid over one another.
//
//     direction         i               j               r
//     forward           image           output channel  input channel
//     backward data     image           input channel   output channel
//     backward weights  output channel  input channel   image
namespace gemmbench {

/// One tensor as such a matrix. Like a MatrixView it has lines: i for A and C, j for B.
struct PlaneMatrix {
  /// A plane, by its batch and line in `view`.
  struct Place {
    int64_t outer;
    int64_t channel;
  };

  PlaneMatrix(const Problem& problem, Role role, const Addresses& addresses);

  MatrixView view;
  bool is_filter;
  bool lines_are_outer;
  int64_t lines;
  int64_t length;

  Place place(int64_t group, int64_t line, int64_t at) const {
    const int64_t outer = lines_are_outer ? line : at;
    const int64_t channel = lines_are_outer ? at : line;
    return is_filter ? Place{group * (lines_are_outer ? lines : length) + outer, channel}
                     : Place{outer, group * (lines_are_outer ? length : lines) + channel};
  }
  /// The group, line and position of a plane.
  std::array<int64_t, 3> coordinates(Place place) const;

  /// Elements from the start of the tensor to a plane.
  int64_t offset(int64_t group, int64_t line, int64_t at) const {
    const Place found = place(group, line, at);
    return found.outer * view.batch_stride + found.channel * view.line_stride;
  }
};

/// How two planes slide. Pixel p of C is a sum over the pixels s of the *fixed* operand, which is
/// the filter or, for backward weights, the output. Each meets one pixel of the *sliding* operand,
/// or none.
class PixelMap {
 public:
  static constexpr int64_t none = -1;

  explicit PixelMap(const Convolution& convolution) : PixelMap(convolution, convolution.axes) {}
  /// The same tensors, paired by other strides, dilations and padding; any but a stride may be
  /// negative.
  PixelMap(const Convolution& convolution, const std::array<SpatialAxis, 3>& pairing);

  /// 0 for A, 1 for B.
  int fixed_side() const { return fixed_side_; }

  /// The sliding pixels for one p and consecutive s, or for one s and consecutive p.
  void along_sum(int64_t p, int64_t first_s, std::span<int64_t> pixels) const;
  void along_result(int64_t s, int64_t first_p, std::span<int64_t> pixels) const;

  /// In order, each s that may meet a sliding pixel for some p from `first_p` to `last_p`.
  std::vector<int64_t> terms_for(int64_t first_p, int64_t last_p) const;

 private:
  struct Grid {
    std::array<int64_t, 3> extent;
    std::array<int64_t, 3> step;
  };

  void walk(const Grid& held, int64_t at, const Grid& moving, int64_t first,
            std::span<int64_t> pixels) const;

  // Along an axis, the sliding position is (p * step + s * step + origin) / divisor, if whole.
  int fixed_side_;
  Grid result_;
  Grid fixed_;
  std::array<int64_t, 3> origin_;
  std::array<int64_t, 3> divisor_;
  std::array<int64_t, 3> sliding_extent_;
};

/// The axis that pairs the same pixels with the taps in reverse order.
inline SpatialAxis flipped(SpatialAxis axis) {
  axis.pad -= axis.reach() - 1;
  axis.dilation = -axis.dilation;
  return axis;
}

}  // namespace gemmbench
