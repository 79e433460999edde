#include "harness/check/convolution/exact_convolution.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "harness/check/convolution/partial_convolution.h"
#include "harness/check/output_rounding.h"
#include "harness/check/parallel.h"

namespace gemmbench::check {
namespace {

double peak_of(double terms, const std::array<int, 2>& bounds) {
  return random_sum_bound(terms) * bounds[0] * bounds[1];
}

/// Lowers the larger bound. Returns false if both are at `least`.
bool shrink(std::array<int, 2>& bounds, int least) {
  int& larger = bounds[bounds[0] >= bounds[1] ? 0 : 1];
  if (larger <= least) {
    return false;
  }
  larger -= std::max(1, larger / 8);
  return true;
}

/// Enough for about four products in each element. A single channel could not cancel, and nor can
/// any where both inputs are unsigned.
int64_t residue_size(const Convolution& convolution, const PlaneOperands& planes, bool cancels) {
  auto products = static_cast<double>(planes.fixed().view.length);
  for (const SpatialAxis& axis : convolution.axes) {
    if (convolution.direction == Direction::backward_data) {
      products /= static_cast<double>(std::min(axis.stride, axis.filter));
    }
  }
  const auto wanted = static_cast<int64_t>(std::ceil(4 / products));
  return cancels && planes.a.length >= wanted + 2 ? wanted : planes.a.length;
}

/// What an element takes from its place along one axis of a tensor, as arrays for vector loops.
/// The keys of both axes add up, and the other members multiply.
struct AxisDraws {
  std::vector<uint32_t> key;
  std::vector<float> first;
  std::vector<float> second;
  std::vector<int> bound;
};

struct Draws {
  AxisDraws outer;
  AxisDraws channel;
  uint32_t sign_bit;
  uint32_t density;
  float unit;
};

GEMMBENCH_IN_CLONES float element(const Draws& draws, uint32_t key, float first, float second,
                                  int bound) {
  const uint32_t bits = mix32(key);
  const auto draw = [bound](uint32_t fraction) {
    return static_cast<float>(1 + (static_cast<int>(fraction & 0x7fff) * bound >> 15));
  };
  const float value = (first * draw(bits) + second * draw(bits >> 15)) * draws.unit;
  const uint32_t code = std::bit_cast<uint32_t>(value) ^ (bits & draws.sign_bit);
  return std::bit_cast<float>(bits * 0x2c1b3c6dU <= draws.density ? code : 0);
}

GEMMBENCH_CLONES void draw_strip(const Draws& draws, const Strip& strip, float* __restrict values) {
  constexpr uint32_t pixel_step = 0x9e3779b9U;
  const uint32_t key = draws.outer.key[strip.batch] + static_cast<uint32_t>(strip.at) * pixel_step;
  const float first = draws.outer.first[strip.batch];
  const float second = draws.outer.second[strip.batch];
  const int bound = draws.outer.bound[strip.batch];
  const uint32_t* keys = &draws.channel.key[strip.line];
  const float* firsts = &draws.channel.first[strip.line];
  const float* seconds = &draws.channel.second[strip.line];
  const int* bounds = &draws.channel.bound[strip.line];
  const int count = strip.count;
  if (strip.along) {
    for (int i = 0; i < count; ++i) {
      values[i] = element(draws, key + *keys + i * pixel_step, first * *firsts, second * *seconds,
                          bound * *bounds);
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    values[i] =
        element(draws, key + keys[i], first * firsts[i], second * seconds[i], bound * bounds[i]);
  }
}

GEMMBENCH_CLONES bool all_equal(const double* got, const double* want, int count) {
  int64_t equal = 0;
  for (int i = 0; i < count; ++i) {
    equal += got[i] == want[i] ? 1 : 0;
  }
  return equal == count;
}

}  // namespace

ExactConvolution::ExactConvolution(const Operands& operands, uint64_t seed)
    : operands_(operands),
      planes_(operands),
      seed_(seed),
      is_unsigned_{info(operands.a.type.element).kind == Kind::unsigned_integer,
                   info(operands.b.type.element).kind == Kind::unsigned_integer} {
  const int64_t residue = residue_size(operands.problem.convolution.value(), planes_,
                                       !is_unsigned_[0] || !is_unsigned_[1]);
  choose_sizes(residue);
  Random random(seed);
  deal(residue, random);
}

/// The richest data for which every partial sum is exact in the declared accumulator, and nearly
/// every result in the output.
void ExactConvolution::choose_sizes(int64_t residue) {
  const std::array lattices = {lattice_of(operands_.a.type.element),
                               lattice_of(operands_.b.type.element)};
  for (int side = 0; side < 2; ++side) {
    triple_bounds_[side] = residue_bounds_[side] = is_unsigned_[side] ? 255 : lattices[side].cap;
  }
  if (operands_.is_integer()) {
    return;
  }
  const auto taps = static_cast<double>(planes_.fixed().view.length);
  const double residue_terms = taps * static_cast<double>(residue);
  const double triples = taps * std::ceil(static_cast<double>(planes_.a.length - residue) / 3);
  const double limit = std::ldexp(1.0, exact_bits(operands_.contract));
  const double result_limit =
      std::min(std::ldexp(1.0, info(operands_.c.type.element).precision()), limit / 16);
  const auto result = [&] {
    return 2 * std::sqrt(residue_terms) * residue_bounds_[0] * residue_bounds_[1];
  };
  const auto peak = [&] {
    return peak_of(triples, triple_bounds_) + peak_of(residue_terms, residue_bounds_);
  };
  while (result() > result_limit && shrink(residue_bounds_, 1)) {
  }
  while (peak() > limit && shrink(triple_bounds_, 2)) {
  }
  if (peak() > limit) {
    density_ = std::pow(limit / (2 * peak()), 2);
  }
  const double largest = has_narrow_range(operands_.contract) ? std::min(peak(), limit) : result();
  exponents_ =
      split_exponent(product_exponent(operands_.problem, operands_.contract, 1, 4 * largest),
                     lattices[0].units, lattices[1].units);
}

void ExactConvolution::deal(int64_t residue, Random& random) {
  const std::vector<int64_t> order = random.permutation(planes_.a.length);
  terms_.fill(std::vector<Term>(order.size()));
  residue_.assign(order.begin(), order.begin() + residue);
  for (const int64_t member : residue_) {
    for (int side = 0; side < 2; ++side) {
      terms_[side][member] = {.key = static_cast<uint32_t>(random.bits()),
                              .bound = residue_bounds_[side]};
    }
  }
  for (auto rest = std::span(order).subspan(residue); !rest.empty();) {
    const size_t size = rest.size() % 3 == 0 ? 3 : 2;
    deal_set(rest.first(size), random);
    rest = rest.subspan(size);
  }
}

/// One side holds p, q and -(p + q), or in a pair p and -p; the other holds one number throughout.
void ExactConvolution::deal_set(std::span<const int64_t> members, Random& random) {
  const bool is_signed = !is_unsigned_[0] && !is_unsigned_[1];
  const int cancelling = is_signed ? static_cast<int>(random.below(2)) : (is_unsigned_[0] ? 1 : 0);
  const bool is_triple = members.size() == 3;
  const uint64_t keys = random.bits();
  for (size_t i = 0; i < members.size(); ++i) {
    const float sign = is_signed ? static_cast<float>(random.sign()) : 1;
    const bool is_last = i + 1 == members.size();
    terms_[1 - cancelling][members[i]] = {
        .key = static_cast<uint32_t>(keys), .first = sign, .bound = triple_bounds_[1 - cancelling]};
    terms_[cancelling][members[i]] = {.key = static_cast<uint32_t>(keys >> 32),
                                      .first = is_last ? -sign : (i == 0 ? sign : 0),
                                      .second = !is_triple || i == 0 ? 0 : (is_last ? -sign : sign),
                                      .bound = triple_bounds_[cancelling] / (is_triple ? 2 : 1)};
  }
}

void ExactConvolution::fill(int side) const {
  const PlaneMatrix& matrix = planes_.input(side);
  Random random(derive(seed_, ~uint64_t{0} - side));
  const auto draws_along = [&](int64_t extent, bool is_summed) {
    AxisDraws axis;
    for (int64_t i = 0; i < extent; ++i) {
      const auto group = static_cast<uint32_t>(i / matrix.length);
      const Term term = is_summed ? terms_[side][i % matrix.length]
                                  : Term{.key = static_cast<uint32_t>(random.bits()), .second = 1};
      axis.key.push_back(mix32(term.key + group));
      axis.first.push_back(term.first);
      axis.second.push_back(term.second);
      axis.bound.push_back(term.bound);
    }
    return axis;
  };
  const Draws draws{.outer = draws_along(matrix.view.batches, !matrix.lines_are_outer),
                    .channel = draws_along(matrix.view.lines, matrix.lines_are_outer),
                    .sign_bit = is_unsigned_[side] ? 0 : 0x80000000U,
                    .density = static_cast<uint32_t>((side == 0 ? density_ : 1) * UINT32_MAX),
                    .unit = power_of_two(exponents_[side])};
  fill_operand<float>(matrix.view,
                      [&](const Strip& strip, float* values) { draw_strip(draws, strip, values); });
}

void ExactConvolution::fill_inputs() const {
  fill(0);
  fill(1);
}

Findings ExactConvolution::judge() const {
  const MatrixView& c = operands_.c;
  Findings findings = operands_.blank_findings(Fill::exact, c.batches * c.lines * c.length);
  const OutputRounding rounding(c.type.element, operands_.contract);
  const bool integer = operands_.is_integer();
  std::mutex mutex;
  convolve_partly(planes_, residue_, [&](const Strip& strip, const double* sums) {
    alignas(64) std::array<double, max_strip> got;
    read_strip(c, strip, got.data());
    if (all_equal(got.data(), sums, strip.count)) {
      return;
    }
    for (int i = 0; i < strip.count; ++i) {
      const double want = integer ? static_cast<int32_t>(static_cast<int64_t>(sums[i])) : sums[i];
      if (integer ? got[i] != want : rounding.excess(got[i], want) > 0) {
        const std::scoped_lock lock(mutex);
        findings.add(wrong_element(c, strip, i, got[i], want));
      }
    }
  });
  return findings;
}

}  // namespace gemmbench::check
