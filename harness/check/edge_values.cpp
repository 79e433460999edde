#include "harness/check/edge_values.h"

#include <algorithm>
#include <cmath>

#include "harness/check/ranges.h"

namespace gemmbench::check {

double EdgeValues::ordinary(int exponent) {
  return random_.sign() * (1 + random_.uniform()) * power_of_two(exponent);
}

double EdgeValues::large(const Type& type) {
  const int highest = normal_exponents(type.element).high;
  return ordinary(has_room() && highest > 100 ? 40 : std::min(highest, 5));
}

double EdgeValues::tiny(const Type& type) {
  const FormatInfo& format = info(type.element);
  if ((operands_.contract.flushes_subnormals && format.bits >= 8) ||
      (is_rescaled(type) && format.exponent_bits >= 8)) {
    return ordinary(0);
  }
  const auto steps =
      static_cast<double>(1 + random_.below((int64_t{1} << format.mantissa_bits) - 1));
  return random_.sign() * std::ldexp(steps, 1 - format.bias - format.mantissa_bits);
}

bool EdgeValues::has_room() const {
  return !has_narrow_range(operands_.contract) &&
         std::abs(std::log2(std::abs(operands_.problem.alpha))) < 20;
}

bool EdgeValues::is_rescaled(const Type& type) const {
  return std::abs(operands_.problem.alpha.real()) != 1 || operands_.problem.alpha.imag() != 0 ||
         type.scaling == Scaling::tensor;
}

}  // namespace gemmbench::check
