#include "harness/check/wrong_factors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/check/output_rounding.h"

namespace gemmbench::check {
namespace {

/// Two factors fit a few values by chance.
constexpr size_t enough_values = 8;

/// A wrong value, and the two terms of the right one.
struct Terms {
  double got;
  double product;
  double old;
};

struct Factors {
  double alpha = 0;
  double beta = 0;
};

/// By least squares. A term that is zero throughout gets a factor of zero.
Factors fit(std::span<const Terms> values) {
  const auto dot = [&](double Terms::* x, double Terms::* y) {
    double sum = 0;
    for (const Terms& value : values) {
      sum += value.*x * value.*y;
    }
    return sum;
  };
  const auto square = [&](double Terms::* x) { return dot(x, x) == 0 ? 1 : dot(x, x); };
  const double products = square(&Terms::product);
  const double olds = square(&Terms::old);
  const double both = dot(&Terms::product, &Terms::old);
  const double with_product = dot(&Terms::got, &Terms::product);
  const double with_old = dot(&Terms::got, &Terms::old);
  const double determinant = products * olds - both * both;
  return {(with_product * olds - with_old * both) / determinant,
          (with_old * products - with_product * both) / determinant};
}

/// Drops the noise of the fit, and the sign of a zero.
double tidy(double factor, double larger) {
  return std::abs(factor) < 1e-4 * larger ? 0 : factor;
}

}  // namespace

std::optional<Pattern> find_wrong_factors(const Operands& operands, const Findings& findings) {
  if (findings.fill != Fill::exact || part_count(operands.c) == 2 ||
      findings.elements.size() < enough_values) {
    return std::nullopt;
  }
  const Factors asked{operands.problem.alpha.real(), operands.problem.beta.real()};
  std::vector<Terms> values;
  for (const WrongElement& e : findings.elements) {
    const double old = asked.beta == 0 ? 0 : operands.c.element(e.batch, e.row, e.col).real();
    const double product = e.want.value_or(0) - asked.beta * old;
    values.push_back({e.got, asked.alpha == 0 ? 0 : product / asked.alpha, old});
  }
  const Factors used = fit(values);
  const OutputRounding rounding(operands.c.type.element, operands.contract);
  const auto is_explained = [&](const Terms& value) {
    const double size = std::abs(used.alpha * value.product) + std::abs(used.beta * value.old);
    const double fitted = used.alpha * value.product + used.beta * value.old;
    const double slack = operands.is_integer() ? 0 : rounding.half_ulp(std::abs(value.got));
    return std::abs(value.got - fitted) <= 0x1p-18 * size + 1.5 * slack;
  };
  const double larger = std::max(std::abs(used.alpha), std::abs(used.beta));
  // An error of the last place fits any factors near the right ones.
  const bool differs = std::abs(used.alpha - asked.alpha) > 0.01 * std::abs(asked.alpha) ||
                       std::abs(used.beta - asked.beta) > 0.01 * std::abs(asked.beta);
  if (!differs || !std::ranges::all_of(values, is_explained)) {
    return std::nullopt;
  }
  return Pattern{"factor", fmt::format("the values fit alpha = {:.3g} and beta = {:.3g}, not {} "
                                       "and {}",
                                       tidy(used.alpha, larger), tidy(used.beta, larger),
                                       asked.alpha, asked.beta)};
}

}  // namespace gemmbench::check
