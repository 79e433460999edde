#include "harness/check/exact_sizes.h"

#include <algorithm>
#include <cmath>

namespace gemmbench::check {
namespace {

constexpr int max_line_spread = 2;
/// Both spreads at once, as a factor.
constexpr double max_line_gain = 16;
/// C holds 1 or 2 units before the launch.
constexpr double c_bound = 2;

/// Formats of few bits need exponents to reach all their codes, and to make sums long enough to
/// show an accumulator that is narrower than declared.
int widest_triple_spread(Format format) {
  const int bits = info(format).bits;
  return bits < 8 ? 2 : (bits == 8 ? 4 : 0);
}

/// A bound on the partial sums of the triples, in units.
double peak_of(const std::array<ExactSide, 2>& sides, double triples) {
  const auto& [a, b] = sides;
  const int term = a.triple_bound * b.triple_bound - std::min(a.triple_bound, b.triple_bound);
  const int spread = a.triple_spread + a.group_spread + b.triple_spread + b.group_spread;
  return random_sum_bound(triples) * std::ldexp(term, spread);
}

/// Gives up the variety that matters least. Returns false if there is none left.
bool shrink(std::array<ExactSide, 2>& sides) {
  const auto reduce = [&](int ExactSide::* member, int least) {
    int& larger = sides[sides[0].*member >= sides[1].*member ? 0 : 1].*member;
    if (larger <= least) {
      return false;
    }
    larger -= std::max(1, larger / 8);
    return true;
  };
  return reduce(&ExactSide::triple_spread, 2) || reduce(&ExactSide::triple_bound, 7) ||
         reduce(&ExactSide::triple_spread, 1) || reduce(&ExactSide::triple_bound, 4) ||
         reduce(&ExactSide::triple_spread, 0) || reduce(&ExactSide::triple_bound, 2) ||
         reduce(&ExactSide::group_spread, 0);
}

/// The rounding error of a sum whose terms a kernel multiplies by alpha before adding them,
/// relative to its largest partial sum. Narrow truncating accumulators are inside matrix units,
/// which never see alpha.
double scaled_sum_error(const Operands& operands) {
  const Contract& contract = operands.contract;
  const double steps = static_cast<double>(operands.problem.k) * part_count(operands.c);
  const bool truncates = contract.truncation_block > 0;
  const bool in_matrix_unit = truncates && contract.accumulator_bits < 24;
  const double drift = truncates && !in_matrix_unit ? steps / contract.truncation_block / 4 : 0;
  const int bits = in_matrix_unit && contract.partial_sum_bits == 0 ? 24 : exact_bits(contract);
  return std::ldexp(std::sqrt(steps + 2) + drift + 8, -bits);
}

/// Sets each side's exponents so that they sum to about `total`. Returns the shifts that then fit.
Window place_exponents(const Operands& operands, ExactPlan& plan, int total) {
  std::array<Window, 2> elements;
  std::array<Window, 2> carriers;  // of the scales where lines have any, else of the elements
  std::array<int, 2> fixed{};
  for (int s = 0; s < 2; ++s) {
    const Type& type = operands.input(s).type;
    ExactSide& side = plan.sides[s];
    elements[s] = lattice_of(type.element).units;
    elements[s].high -= side.triple_spread;
    carriers[s] = has_line_scales(type) ? scale_exponents(type.scale) : elements[s];
    carriers[s].high -= side.group_spread;
    side.line_spread = std::min(max_line_spread, carriers[s].high - carriers[s].low);
    carriers[s].high -= side.line_spread;
    if (has_line_scales(type)) {
      fixed[s] = side.element_exponent = elements[s].clamp(0);
    } else if (type.is_scaled()) {
      fixed[s] = side.scale_exponent = s + 1;
    }
  }
  const auto carried = split_exponent(total - fixed[0] - fixed[1], carriers[0], carriers[1]);
  plan.unit_exponent = fixed[0] + fixed[1] + carried[0] + carried[1];

  std::array<Window, 2> room;
  int widest_shift = 20;
  for (int s = 0; s < 2; ++s) {
    const Type& type = operands.input(s).type;
    ExactSide& side = plan.sides[s];
    (has_line_scales(type) ? side.scale_exponent : side.element_exponent) = carried[s];
    room[s] = type.scaling == Scaling::row ? elements[s].shifted(-side.element_exponent)
                                           : carriers[s].shifted(-carried[s]);
    if (type.scaling != Scaling::block) {
      widest_shift = has_narrow_range(operands.contract) && plan.group > 1 ? 0 : 2;
    }
  }
  return {std::max({room[0].low, -room[1].high, -widest_shift}),
          std::min({room[0].high, -room[1].low, widest_shift})};
}

/// Makes beta * C about as large as a unit of the product. Returns their ratio.
double place_c(const Problem& problem, ExactPlan& plan) {
  if (problem.beta == 0.0) {
    return 0;
  }
  Window window = normal_exponents(problem.c.type.element);
  window = {std::max(window.low, -100), std::min(window.high - 5, 100)};
  const double log_beta = std::log2(std::abs(problem.beta));
  const double log_unit =
      has_product(problem) ? std::log2(std::abs(problem.alpha)) + plan.unit_exponent : 0;
  plan.c_exponent = window.clamp(static_cast<int>(std::floor(log_unit - log_beta)));
  return std::exp2(log_beta + plan.c_exponent - log_unit);
}

/// Integer sums wrap, so nothing limits them but the formats.
ExactSizes choose_integer_sizes(const Operands& operands, ExactPlan& plan) {
  for (int s = 0; s < 2; ++s) {
    const Format format = operands.input(s).type.element;
    ExactSide& side = plan.sides[s];
    side.triple_bound = side.residue_bound = lattice_of(format).cap;
    // Enough for sums to wrap. With much more, whole products would be multiples of 2^32.
    side.triple_spread = std::min(lattice_of(format).units.high, 7);
    side.offset = info(format).kind == Kind::unsigned_integer ? 128 : 0;
    // Sums of i32 wrap as they are, and its extremes would not be exact in the float of a strip.
    if (info(format).bits <= 16) {
      const int top = static_cast<int>(info(format).max) - lean_bound;
      side.lean_mask = 1;
      side.lean_offsets = {top, side.offset == 0 ? -top - 1 : top};
    }
  }
  return {.residue_limit = 5};
}

}  // namespace

ExactSizes choose_exact_sizes(const Operands& operands, ExactPlan& plan) {
  if (operands.is_integer()) {
    return choose_integer_sizes(operands, plan);
  }
  const Problem& problem = operands.problem;
  const int parts = part_count(operands.c);
  // Pairs count as triples, and there may be a few.
  const double triples = std::floor(static_cast<double>(problem.k) / 3) + 2;
  const bool rounds = !scales_exactly(problem.alpha) || !scales_exactly(problem.beta);
  const double error = scaled_sum_error(operands);

  // Sums up to `exact_limit` are exact, even with the extra additions of complex 3M. Where alpha
  // rounds, smaller sums keep the error well under a unit, so that a wrong product still shows.
  const double exact_limit = std::ldexp(1.0, exact_bits(operands.contract)) / (parts * parts);
  const double limit = rounds ? std::min(exact_limit, 1 / (8 * parts * error)) : exact_limit;
  const int output_bits = info(problem.c.type.element).precision() - (rounds ? 1 : 0);
  const double result_limit = std::min(std::ldexp(1.0, output_bits), std::max(8.0, limit / 64));
  const double residue_room = (result_limit - (problem.beta == 0.0 ? 0 : c_bound)) / parts;
  const int residue = static_cast<int>(std::min(residue_room, plan.group > 1 ? 9.0 : 5.0));

  for (int s = 0; s < 2; ++s) {
    const Type& type = operands.input(s).type;
    const auto [cap, units] = lattice_of(type.element);
    ExactSide& side = plan.sides[s];
    side.triple_bound = cap;
    side.residue_bound = static_cast<int>(std::min<double>(cap, std::sqrt(residue_room / residue)));
    side.triple_spread = std::min(widest_triple_spread(type.element), units.high - units.low);
    side.group_spread = type.scaling == Scaling::block ? 1 : 0;
  }
  while (peak_of(plan.sides, triples) > limit - result_limit && shrink(plan.sides)) {
  }
  double peak = peak_of(plan.sides, triples);
  if (const double room = std::max(0.0, exact_limit - result_limit); peak > room) {
    const double kept = std::pow(room / (2 * deviations), 2) / triples;
    plan.sides[0].density = static_cast<uint32_t>(std::min(kept, 1.0) * UINT32_MAX);
    peak = room;
  }

  const double result =
      parts * residue * plan.sides[0].residue_bound * plan.sides[1].residue_bound + c_bound;
  const double largest = result + (has_narrow_range(operands.contract) ? peak : 0);
  const int total = product_exponent(problem, operands.contract, 1, largest * max_line_gain);
  const Window shifts = place_exponents(operands, plan, total);
  const double c_units = place_c(problem, plan);
  if (rounds || (c_units != 0 && c_units != 1)) {
    const double c_part = c_bound * c_units * parts;
    const double epilogue = std::ldexp(8.0, -exact_bits(operands.contract));
    plan.tolerance =
        has_product(problem)
            ? std::ldexp(std::abs(problem.alpha), plan.unit_exponent) *
                  (error * (parts * peak + result + c_part) + epilogue * (result + c_part))
            : epilogue * c_part;
  }
  return {residue, shifts};
}

}  // namespace gemmbench::check
