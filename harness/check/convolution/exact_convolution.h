#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "harness/check/convolution/plane_operands.h"
#include "harness/check/random.h"

namespace gemmbench::check {

/// The exact fill of a convolution. One input element enters many sums at many taps, so what
/// cancels is whole planes: the channels (for backward weights, the images) are dealt into triples
/// whose products sum to zero at every tap. A few are left over as the residue, and the result is
/// their convolution alone, which is cheap to compute and depends on all of the geometry.
class ExactConvolution {
 public:
  ExactConvolution(const Operands& operands, uint64_t seed);

  void fill_inputs() const;
  /// Compares every element of C. It reads the residue's planes from A and B.
  Findings judge() const;

 private:
  /// An element is `first * p + second * q`, where p and q are random integers of one sign, from 1
  /// to `bound`. They depend on its line and pixel, and on `key`, which a triple shares.
  struct Term {
    uint32_t key = 0;
    float first = 1;
    float second = 0;
    int bound = 1;
  };

  void choose_sizes(int64_t residue);
  void deal(int64_t residue, Random& random);
  void deal_set(std::span<const int64_t> members, Random& random);
  void fill(int side) const;

  Operands operands_;
  PlaneOperands planes_;
  uint64_t seed_;
  std::array<bool, 2> is_unsigned_;
  std::array<int, 2> triple_bounds_{};
  std::array<int, 2> residue_bounds_{};
  std::array<int, 2> exponents_{};
  double density_ = 1;  ///< the share of A that is not zero
  std::array<std::vector<Term>, 2> terms_;
  std::vector<int64_t> residue_;
};

}  // namespace gemmbench::check
