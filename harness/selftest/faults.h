#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "harness/selftest/model_kernel.h"

namespace gemmbench::selftest {

/// A kernel of the self-test's module.
struct NamedKernel {
  std::string_view name;
  /// For a faulty kernel, a problem on which it is wrong, as --case takes it.
  std::string_view problem = "m=24,n=24,k=512";
  Model model;
  /// The precision that it promises, which need not be that of `model.arithmetic`.
  Contract declared;
  /// Whether it takes problems with this output; null if it takes all.
  bool (*takes)(Format output) = nullptr;
};

using Kernels = std::vector<NamedKernel>;

Kernels joined(std::initializer_list<Kernels> lists);

/// The sum of products as vpmaddubsw forms it: each pair saturates at 16 bits.
Complex saturating_pairs(Line a, Line b);

/// Faults that the fills were designed against.
Kernels seeded_faults();
/// One for each kind of fault that has been reported in a real library, and those of timing.
Kernels field_faults();
/// Faults for the patterns of a diagnosis that the others leave out.
Kernels pattern_faults();
/// Faults that were written without knowledge of the fills.
Kernels blind_faults();
/// Faults of geometry, and some of the others as a convolution would have them.
Kernels convolution_faults();
Kernels all_faults();

/// Right kernels, which sum in various orders and precisions and say so.
Kernels right_kernels();

}  // namespace gemmbench::selftest
