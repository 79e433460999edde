#pragma once

#include "harness/check/guards.h"
#include "harness/check/ranges.h"
#include "harness/check/strips.h"

namespace gemmbench::check {

/// A problem in host memory, with the contract that its kernel is held to.
struct Operands {
  Operands(const Problem& of, const Contract& declared, const Addresses& host)
      : problem(of),
        contract(resolved(declared, of)),
        a(of, Role::a, host),
        b(of, Role::b, host),
        c(of, Role::c, host) {}

  Problem problem;
  Contract contract;
  MatrixView a;
  MatrixView b;
  MatrixView c;

  /// A for side 0, B for side 1.
  const MatrixView& input(int side) const { return side == 0 ? a : b; }
  /// With nothing wrong so far.
  Findings blank_findings(Fill fill, int64_t judged) const {
    Findings findings{.fill = fill, .shape = problem.shape(), .judged = judged};
    if (problem.convolution) {
      const Tensor tensor = tensor_of(*problem.convolution, Role::c);
      findings.shape = {tensor.outer, tensor.channels, tensor.pixels()};
      findings.pixel_grid.assign(tensor.extent.end() - problem.convolution->rank,
                                 tensor.extent.end());
    }
    return findings;
  }

  bool is_integer() const { return info(c.type.element).is_integer(); }
  /// Inputs whose elements overlap cannot be given any structure, unless by broadcast.
  bool has_tangled_input() const { return is_tangled(a) || is_tangled(b); }
  bool has_repeated_line() const { return repeats_one_line(a) || repeats_one_line(b); }
};

}  // namespace gemmbench::check
