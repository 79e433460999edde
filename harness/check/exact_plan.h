#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "harness/check/operands.h"

// The exact fill. All but a few k form triples. In each, the lines of one input hold three integers
// that sum to zero, and the lines of the other hold one integer three times. So every triple adds
// nothing, and the result is the product over the few other k, the residue: cheap to compute for
// every element, and small enough to be exact in the output. A missing, repeated or misplaced
// product breaks a triple. Pairs only make up the count: x and -x cancel even if both are misread.

namespace gemmbench::check {

/// A key with this bit belongs to a triple; the three k of a triple share their key.
constexpr uint32_t in_triple = 1;

/// How far the elements of a leaning line are from its offset, at most.
constexpr int lean_bound = 15;

/// The roles of a stretch of k. A line draws x and y for each key, and its element at k is
/// `x * x_factor[k] + y * y_factor[k]`. The arrays of two are for A and B.
struct Stretch {
  std::vector<uint32_t> keys;
  std::array<std::vector<float>, 2> x_factor;
  std::array<std::vector<float>, 2> y_factor;
  /// For each block group: the key of its triple of groups, or 0; and the exponent that A's scales
  /// gain and B's lose.
  std::vector<uint32_t> group_keys;
  std::vector<int> group_shifts;
};

/// How large the numbers in one input are. Exponents are drawn from 0 to the `*_spread` given.
struct ExactSide {
  int triple_bound = 2;   ///< x + y never exceeds this
  int residue_bound = 1;  ///< nor does x in the residue exceed this
  int triple_spread = 0;  ///< for each line and triple, to reach all codes of a format
  int group_spread = 0;   ///< in the scales, for each line and triple of groups
  int line_spread = 0;    ///< for each line, in its scales if it has any
  int element_exponent = 0;
  int scale_exponent = 0;
  int offset = 0;  ///< added to every element, since unsigned ones cannot sum to zero
  /// If this is 1, half of the lines lean to an end of an integer format: they hold small numbers
  /// around one of `lean_offsets`. Their sums do not cancel, and so pass 2^15, 2^24 and 2^31.
  uint32_t lean_mask = 0;
  std::array<int, 2> lean_offsets{};
  /// A triple is zero in a line unless 32 random bits are at most this.
  uint32_t density = UINT32_MAX;
  uint64_t seed = 0;

  bool has_offsets() const { return offset != 0 || lean_mask != 0; }
};

struct ExactPlan {
  /// K is cut into stretches of this length, so that the plan stays small. It is a multiple of
  /// `max_strip`, and of three block groups.
  static constexpr int64_t period = 96 << 10;

  std::array<ExactSide, 2> sides;
  int group = 1;
  Stretch repeated;  ///< all triples; its keys are salted anew for each period
  Stretch last;
  int64_t last_start = 0;
  /// The keys of the k whose products do not cancel.
  std::vector<uint32_t> residue;

  int unit_exponent = 0;  ///< products are whole multiples of this power of two
  int c_exponent = 0;     ///< and so is C, of this one, before the launch
  /// The error allowed, before the exponents of the row and the column. It is 0 unless alpha or
  /// beta makes the kernel round.
  double tolerance = 0;
  uint64_t c_seed = 0;
};

/// The inputs must not overlap, except by broadcast.
ExactPlan plan_exact(const Operands& operands, uint64_t seed);

}  // namespace gemmbench::check
