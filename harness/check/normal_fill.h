#pragma once

#include <cstdint>

#include "harness/check/editor.h"
#include "harness/check/operands.h"

namespace gemmbench::check {

/// Realistic data, which is also what is timed: normally distributed numbers, with scales like
/// those that quantising them gives, or integers over their whole range.
class NormalFill {
 public:
  explicit NormalFill(const Operands& operands);

  /// Writes A, B and their scales.
  void fill_inputs(uint64_t seed) const;
  /// Writes C: poison if beta is 0.
  void fill_output(uint64_t seed) const;
  /// Draws the first elements of one line of A (side 0) or B again.
  void redraw_line(Editor& editor, int side, int64_t batch, int64_t line, uint64_t seed) const;

  /// Whether results are so far from overflow that all must be finite.
  bool stays_finite() const { return stays_finite_; }

 private:
  /// The standard deviation of an operand's elements and its typical scale, as exponents.
  struct Level {
    int elements = 0;
    int scales = 0;
  };

  template <class T>
  void draw(const MatrixView& view, int index, uint64_t seed, const Strip& strip, T* values) const;
  void fill(const MatrixView& view, int index, uint64_t seed) const;

  const Operands& operands_;
  std::array<Level, 3> levels_;  // A, B, C
  bool stays_finite_ = false;
};

}  // namespace gemmbench::check
