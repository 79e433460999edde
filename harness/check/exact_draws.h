#pragma once

#include <cstdint>

#include "harness/check/exact_plan.h"
#include "harness/check/parallel.h"
#include "harness/check/random.h"

// The random numbers of the exact fill. They are functions of a line and a key, so that the fill
// can make them in any order, and the judge can make them again.

namespace gemmbench::check {

/// The lines of one batch of an input.
class ExactLines {
 public:
  ExactLines(const ExactSide& side, const MatrixView& view, int64_t batch)
      : side_(side),
        base_(static_cast<uint32_t>(derive(side.seed, view.batch_stride == 0 ? 0 : batch))),
        line_mask_(repeats_one_line(view) ? 0 : UINT32_MAX) {}

  GEMMBENCH_IN_CLONES uint32_t key(uint32_t line) const {
    return mix32(base_ + (line & line_mask_));
  }

  GEMMBENCH_IN_CLONES int offset(uint32_t line_key) const {
    const int lean = (line_key & 2) != 0 ? side_.lean_offsets[1] : side_.lean_offsets[0];
    return (line_key & side_.lean_mask) != 0 ? lean : side_.offset;
  }

  GEMMBENCH_IN_CLONES int exponent(uint32_t line_key) const {
    return static_cast<int>((line_key >> 16) * (side_.line_spread + 1) >> 16);
  }

  /// The element of a line for a key, before the line's exponent.
  GEMMBENCH_IN_CLONES float element(uint32_t line_key, uint32_t key, int part, float x_factor,
                                    float y_factor) const {
    const uint32_t bits = mix32(line_key + key + part * 0x9e3779b9U);
    const uint32_t triple_mask = 0 - (key & in_triple);
    const bool leans = (line_key & side_.lean_mask) != 0;
    const int32_t triple_bound = leans ? lean_bound : side_.triple_bound;
    const int32_t residue_bound = leans ? lean_bound : side_.residue_bound;
    const int32_t x_bound = triple_mask != 0 ? triple_bound - 1 : residue_bound;
    const int32_t x = 1 + (static_cast<int32_t>(bits & 0xfff) * x_bound >> 12);
    const int32_t y = 1 + (static_cast<int32_t>(bits >> 12 & 0xfff) * (triple_bound - x) >> 12);
    // The top bit is the sign, and the seven below it choose the exponent.
    const uint32_t spread =
        (bits >> 24 & 0x7f) * (leans ? 0 : side_.triple_spread + 1) >> 7 & triple_mask;
    const uint32_t factor = (bits & 0x80000000U) | (127 + spread) << 23;
    const bool kept = (bits * 0x2c1b3c6dU & triple_mask) <= side_.density;
    return (static_cast<float>(x) * x_factor + static_cast<float>(y) * y_factor) *
           std::bit_cast<float>(kept ? factor : 0);
  }

 private:
  ExactSide side_;
  uint32_t base_;
  uint32_t line_mask_;
};

/// An element of C before the launch, in its units: 1 or 2, with either sign.
GEMMBENCH_IN_CLONES int32_t initial_c(const ExactPlan& plan, uint32_t row_key, uint32_t col_key,
                                      int part) {
  const uint32_t bits = mix32(row_key + 3 * col_key + static_cast<uint32_t>(plan.c_seed) + part);
  return static_cast<int32_t>(1 + (bits & 1)) * (1 - static_cast<int32_t>(bits & 2));
}

}  // namespace gemmbench::check
