#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/gemm/problem.h"

namespace gemmbench {

/// A tensor of a convolution as libraries take it: in NCHW or NCDHW order whatever its layout, with
/// strides in elements.
struct TensorAxes {
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
};

inline TensorAxes axes_of(const Convolution& convolution, Role role) {
  const Tensor tensor = tensor_of(convolution, role);
  TensorAxes axes{{tensor.outer, tensor.channels},
                  {tensor.outer_stride(), tensor.channel_stride()}};
  int64_t stride = tensor.pixels() * tensor.pixel_stride();
  for (const int64_t extent : std::span(tensor.extent).last(convolution.rank)) {
    axes.sizes.push_back(extent);
    axes.strides.push_back(stride /= extent);
  }
  return axes;
}

}  // namespace gemmbench
