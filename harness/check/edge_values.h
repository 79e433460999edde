#pragma once

#include "harness/check/operands.h"
#include "harness/check/random.h"

namespace gemmbench::check {

/// Draws inputs from the ends of their range, as far out as a right kernel must follow.
class EdgeValues {
 public:
  EdgeValues(const Operands& operands, Random& random) : operands_(operands), random_(random) {}

  double ordinary(int exponent);
  /// Large enough, where there is room, to make the product with any subnormal a normal number.
  double large(const Type& type);
  /// A subnormal, unless a right kernel may lose it: by its contract, or by applying alpha or a
  /// tensor scale to it in a type with no more range than its own.
  double tiny(const Type& type);

  /// Whether products far from 1 stay inside the accumulator's range.
  bool has_room() const;
  /// Whether a kernel may multiply the elements of an input by something other than a block scale.
  bool is_rescaled(const Type& type) const;

 private:
  const Operands& operands_;
  Random& random_;
};

}  // namespace gemmbench::check
