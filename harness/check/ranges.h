#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>

#include "harness/gemm/contract.h"
#include "harness/gemm/problem.h"

// The check may not touch alpha, so it keeps results in range by scaling the data.

namespace gemmbench::check {

/// For exponents in the normal range of float. Unlike ldexp, it vectorises.
inline float power_of_two(int exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23);
}

/// The exponents from `low` to `high`.
struct Window {
  int low = 0;
  int high = 0;

  int clamp(int exponent) const { return std::max(low, std::min(exponent, high)); }
  Window shifted(int by) const { return {low + by, high + by}; }
};

/// The exponents of the normal numbers of a format.
Window normal_exponents(Format format);

/// A format holds every integer up to `cap` times every power of two in `units`.
struct Lattice {
  int cap;
  Window units;
};
Lattice lattice_of(Format format);

/// The powers of two that fills put in scales of this format.
Window scale_exponents(Format format);

/// An exponent in each window, with a sum as near to `total` as they allow.
std::array<int, 2> split_exponent(int total, Window a, Window b);

/// The contract with its defaults spelt out: `accumulator_bits` is never 0.
Contract resolved(Contract contract, const Problem& problem);

/// The significand bits that every partial sum keeps.
int exact_bits(const Contract& contract);

/// Whether sums may be held in f16, and so have its range.
bool has_narrow_range(const Contract& contract);

/// The exponent nearest to 0 by which to scale products, so that sums between `smallest` and
/// `largest` are normal numbers of the output. Where both cannot hold, it avoids overflow.
int product_exponent(const Problem& problem, const Contract& contract, double smallest,
                     double largest);

/// By Hoeffding's inequality, a sum with random signs passes this many standard deviations with a
/// probability below 1e-17, in any order that does not depend on the data.
constexpr double deviations = 9;

/// A bound on the partial sums of this many terms of size 1 and random signs.
inline double random_sum_bound(double terms) {
  return std::min(terms, deviations * std::sqrt(terms));
}

/// std::abs, without its cost for real numbers.
inline double magnitude(std::complex<double> value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

/// Whether multiplying by `factor` never rounds: it is 0, or a real power of two.
bool scales_exactly(std::complex<double> factor);

/// The fewest neighbouring k that no scale block of A or B straddles; 1 without block scales.
int block_group(const Problem& problem);

inline bool has_line_scales(const Type& type) {
  return type.scaling == Scaling::block || type.scaling == Scaling::row;
}

inline bool has_product(const Problem& problem) {
  return problem.k > 0 && problem.alpha != 0.0;
}

}  // namespace gemmbench::check
