#pragma once

#include <initializer_list>

#include "harness/check/random.h"
#include "harness/gemm/problem.h"

namespace gemmbench::testing {

template <class T>
T pick(check::Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(std::ssize(choices))];
}

/// A small problem of any types, strides, packing, alpha and beta. Some are empty, and in a few the
/// elements of an input overlap.
Problem random_problem(check::Random& random);

}  // namespace gemmbench::testing
