#pragma once

#include <string>

namespace gemmbench {

/// The precision that a kernel promises. The check derives its bounds from this and nothing else.
/// Integer kernels are always exact, whatever it says.
struct Contract {
  /// Significand bits of the accumulator; 0 means those of f32, or of f64 for f64 and c64.
  int accumulator_bits = 0;
  /// Products summed between truncations; 0 if every step rounds to nearest.
  int truncation_block = 0;
  /// Products summed between promotions to f32; 0 if the accumulator is never promoted.
  int promotion_interval = 0;
  /// Significand bits in which split-K partial sums are kept; 0 if they lose none.
  int partial_sum_bits = 0;
  bool flushes_subnormals = false;
  /// False for arithmetic in which an infinity may turn into NaN, such as splitting f32 in pieces.
  bool keeps_infinities = true;

  bool operator==(const Contract&) const = default;
};

/// "p=14 b=32 L=128 ftz", leaving out what has its default; "ieee" if everything has.
std::string to_string(const Contract& contract);

}  // namespace gemmbench
