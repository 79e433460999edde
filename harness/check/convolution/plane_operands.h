#pragma once

#include <cstdint>
#include <span>

#include "harness/check/operands.h"
#include "harness/gemm/planes.h"

namespace gemmbench::check {

/// The operands of a convolution as matrices of planes.
struct PlaneOperands {
  explicit PlaneOperands(const Operands& operands);

  PlaneMatrix a;
  PlaneMatrix b;
  PlaneMatrix c;
  PixelMap map;
  int64_t groups;

  const PlaneMatrix& input(int side) const { return side == 0 ? a : b; }
  const PlaneMatrix& fixed() const { return input(map.fixed_side()); }
  const PlaneMatrix& sliding() const { return input(1 - map.fixed_side()); }
};

/// `count` pixels of a plane, from `first` on.
Strip plane_strip(const PlaneMatrix& matrix, int64_t group, int64_t line, int64_t at,
                  int64_t first = 0, int64_t count = 1);

/// Reads up to `max_strip` elements, at `start + offsets[i] * step`. A negative offset gives zero.
void gather(const MatrixView& view, int64_t start, int64_t step, std::span<const int64_t> offsets,
            double* values);

}  // namespace gemmbench::check
