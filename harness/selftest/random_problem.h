#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "harness/check/random.h"
#include "harness/gemm/problem.h"

namespace gemmbench::selftest {

template <class T>
T pick(check::Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(std::ssize(choices))];
}

/// A small problem of any types, strides, packing, alpha and beta. Some are empty, and in a few the
/// elements of an input overlap.
Problem random_problem(check::Random& random);

/// The same in one of `types`, and large enough for the blocked paths of a real library.
Problem random_blas_problem(check::Random& random, std::span<const std::string> types);

/// A convolution of any geometry, direction and layouts, with about `most_products` at most. It has
/// one of `types` or, if there are none, any.
Problem random_convolution(check::Random& random, std::span<const std::string> types,
                           double most_products);

}  // namespace gemmbench::selftest
