#include "harness/check/ranges.h"

#include <cmath>
#include <numeric>

namespace gemmbench::check {
namespace {

/// Fills are computed in float, and the product of two elements must be a normal float as well.
constexpr int widest_exponent = 40;

}  // namespace

Window normal_exponents(Format format) {
  return {1 - info(format).bias, std::ilogb(info(format).max)};
}

Lattice lattice_of(Format format) {
  const FormatInfo& f = info(format);
  if (f.is_integer()) {
    const int cap = f.bits == 8 ? 127 : 4095;
    return {cap, {0, f.bits == 8 ? 0 : std::ilogb(f.max / cap)}};
  }
  const int cap = f.precision() > 6 ? 64 : (1 << f.precision()) - 1;
  // Below 8 bits, subnormals are a large share of all codes, and no hardware flushes them.
  const int low = normal_exponents(format).low - (f.bits < 8 ? f.mantissa_bits : 0);
  return {cap,
          {std::max(low, -widest_exponent), std::min(std::ilogb(f.max / cap), widest_exponent)}};
}

Window scale_exponents(Format format) {
  const Window normal = normal_exponents(format);
  return {std::max(normal.low, -widest_exponent), std::min(normal.high, widest_exponent)};
}

std::array<int, 2> split_exponent(int total, Window a, Window b) {
  const int for_b = b.clamp(total - a.clamp(total / 2));
  return {a.clamp(total - for_b), for_b};
}

Contract resolved(Contract contract, const Problem& problem) {
  const int widest = part_format(problem.c.type.element) == Format::f64 ? 53 : 24;
  if (contract.accumulator_bits <= 0 || contract.accumulator_bits > widest) {
    contract.accumulator_bits = widest;
  }
  return contract;
}

int exact_bits(const Contract& contract) {
  return contract.partial_sum_bits > 0
             ? std::min(contract.partial_sum_bits, contract.accumulator_bits)
             : contract.accumulator_bits;
}

bool has_narrow_range(const Contract& contract) {
  return exact_bits(contract) <= info(Format::f16).precision();
}

int product_exponent(const Problem& problem, const Contract& contract, double smallest,
                     double largest) {
  if (!has_product(problem)) {
    return 0;
  }
  const Format output = problem.c.type.element;
  const double log_alpha = std::log2(std::abs(problem.alpha));
  const double least = normal_exponents(output).low - log_alpha - std::log2(smallest);
  const double most = std::log2(info(output).max) - log_alpha - std::log2(largest);
  const int exponent =
      static_cast<int>(std::min(std::max(0.0, std::ceil(least)), std::floor(most)));
  return has_narrow_range(contract) ? Window{-12, 0}.clamp(exponent) : exponent;
}

bool scales_exactly(std::complex<double> factor) {
  int exponent = 0;
  return factor == 0.0 ||
         (factor.imag() == 0 && std::abs(std::frexp(factor.real(), &exponent)) == 0.5);
}

int block_group(const Problem& problem) {
  return std::lcm(std::max(problem.a.type.block, 1), std::max(problem.b.type.block, 1));
}

}  // namespace gemmbench::check
