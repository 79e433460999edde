#include "harness/check/sample_judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "harness/check/output_rounding.h"
#include "harness/check/parallel.h"
#include "harness/check/sampled_fills.h"

namespace gemmbench::check {
namespace {

constexpr double max_z = 6;

/// The error that the contract explains in one element, before the output is rounded.
class ErrorModel {
 public:
  explicit ErrorModel(const Operands& operands)
      : contract_(operands.contract),
        steps_(static_cast<double>(operands.problem.k) * part_count(operands.c)),
        unit_(std::ldexp(1.0, -contract_.accumulator_bits)),
        partial_unit_(contract_.partial_sum_bits > 0 ? std::ldexp(1.0, -contract_.partial_sum_bits)
                                                     : 0) {
    // Tangled inputs repeat their products, and then errors add up instead of averaging out.
    if (operands.has_tangled_input()) {
      contract_.truncation_block = 1;
    }
    const bool wide = part_format(operands.c.type.element) == Format::f64;
    const Format sums =
        has_narrow_range(contract_) ? Format::f16 : (wide ? Format::f64 : Format::f32);
    const double gain = 4 * std::max(1.0, std::abs(operands.problem.alpha));
    smallest_normal_ = std::ldexp(gain, normal_exponents(sums).low);
    underflow_ = sums == Format::f16 && !contract_.flushes_subnormals ? smallest_normal_ * 0x1p-11
                                                                      : smallest_normal_;
  }

  /// Rounding errors are random and grow with the root of the chain; truncations all lean one way.
  double sigma(const Expected& e) const {
    const double terms = std::max<double>(1, e.terms);
    const double interval =
        contract_.promotion_interval > 0 ? contract_.promotion_interval : steps_;
    const double chain = std::min(terms, interval);
    double relative = unit_ * std::sqrt(chain + 2);
    if (contract_.truncation_block > 0) {
      const double truncations = std::ceil(std::min(steps_, interval) / contract_.truncation_block);
      relative += unit_ * std::min(chain, truncations);
    }
    if (interval < steps_) {
      relative += 0x1p-24 * std::sqrt(std::min(terms, steps_ / interval));
    }
    if (partial_unit_ > 0) {
      relative += partial_unit_ * std::sqrt(std::min(terms + 1, std::max(4.0, steps_ / 256)));
    }
    return std::hypot(e.product_norm, magnitude(e.value), e.c_norm) * relative +
           underflow_ * std::sqrt(terms);
  }

  /// Whether the accumulator holds a result of this size in full.
  bool is_normal(double value) const { return value == 0 || std::abs(value) >= smallest_normal_; }

 private:
  Contract contract_;
  double steps_;
  double unit_;
  double partial_unit_;
  double smallest_normal_;
  double underflow_;
};

bool is_finite(std::complex<double> value) {
  return std::isfinite(value.real()) && std::isfinite(value.imag());
}

/// Whether `got` is a fair result where the reference is NaN or infinite.
bool matches_special(const Operands& operands, std::complex<double> got,
                     std::complex<double> want) {
  const FormatInfo& output = info(operands.c.type.element);
  if (output.is_complex()) {
    return !is_finite(got);
  }
  if (std::isnan(want.real())) {
    return std::isnan(got.real());
  }
  // Conversions to 8 bits commonly saturate.
  const bool saturated = output.bits == 8 && got.real() == std::copysign(output.max, want.real());
  const bool may_be_nan = !operands.contract.keeps_infinities || output.specials != Specials::ieee;
  return got == want || saturated || (may_be_nan && std::isnan(got.real()));
}

/// -log2 of the error where products cancel, relative to their size. An error too small for the
/// output to show proves nothing, so that caps it.
std::optional<double> measure_bits(const Operands& operands, std::span<const Expected> expected) {
  const OutputRounding rounding(operands.c.type.element, operands.contract);
  double squares = 0;
  int count = 0;
  for (const Expected& e : expected) {
    if (e.cancels && e.product_norm > 0) {
      const double error = magnitude(operands.c.element(e.batch, e.row, e.col));
      squares += std::pow(std::max(error, rounding.half_ulp(0)) / e.product_norm, 2);
      ++count;
    }
  }
  if (count == 0 || !std::isfinite(squares)) {
    return std::nullopt;
  }
  return std::min<double>(-std::log2(squares / count) / 2, operands.contract.accumulator_bits);
}

GEMMBENCH_CLONES bool all_finite(const double* values, int count) {
  int64_t finite = 0;
  for (int i = 0; i < count; ++i) {
    finite += std::abs(values[i]) <= std::numeric_limits<double>::max() ? 1 : 0;
  }
  return finite == count;
}

}  // namespace

Findings judge_sample(const Operands& operands, Fill fill, std::span<const Expected> expected) {
  const MatrixView& c = operands.c;
  const int parts = part_count(c);
  Findings findings = operands.blank_findings(fill, std::ssize(expected) * parts);
  const ErrorModel model(operands);
  const OutputRounding rounding(c.type.element, operands.contract);
  const bool integer = operands.is_integer();
  const bool bit_exact = is_bit_exact(operands, fill);
  double squares = 0;
  for (const Expected& e : expected) {
    const std::complex<double> element = c.element(e.batch, e.row, e.col);
    const double sigma = integer ? 0 : model.sigma(e);
    for (int part = 0; part < parts; ++part) {
      const double got = part == 0 ? element.real() : element.imag();
      double want = part == 0 ? e.value.real() : e.value.imag();
      bool right = false;
      if (integer) {
        right = got == want;
      } else if (!is_finite(e.value)) {
        right = matches_special(operands, element, e.value);
      } else if (bit_exact && rounding.is_determined(want) && model.is_normal(want)) {
        want = round_to(c.type.element, want);
        right = got == want;
      } else {
        const double z = rounding.excess(got, want) / sigma;
        findings.max_z = std::max(findings.max_z, z);
        squares += z * z;
        right = z <= max_z;
      }
      if (!right) {
        const Strip place{.batch = e.batch, .line = e.row, .at = e.col, .part = part};
        findings.add(wrong_element(c, place, 0, got, want));
      }
    }
  }
  const double count = std::max<double>(findings.judged, 1);
  findings.rms_z = std::sqrt(squares / count);
  // A broadcast line repeats its errors, which then do not average out.
  findings.imprecise = findings.rms_z > 1 + 4 / std::sqrt(operands.has_repeated_line() ? 1 : count);
  findings.effective_bits = measure_bits(operands, expected);
  return findings;
}

Findings judge_everywhere(const Operands& operands, const Operands& before) {
  // A block has no more values than `Findings` keeps.
  constexpr int64_t height = 16;
  constexpr int64_t width = Findings::max_elements / height / 2;
  const Problem& problem = operands.problem;
  Findings all{.fill = Fill::normal, .shape = problem.shape()};
  for (int64_t batch = 0; batch < problem.batch; ++batch) {
    for (int64_t row = 0; row < problem.m; row += height) {
      for (int64_t col = 0; col < problem.n; col += width) {
        const Sample block{.batches = {batch},
                           .rows = index_range(row, std::min(row + height, problem.m)),
                           .cols = index_range(col, std::min(col + width, problem.n))};
        const Findings found = judge_sample(operands, block.fill, compute_reference(before, block));
        all.judged += found.judged;
        std::ranges::for_each(found.elements, [&](const WrongElement& e) { all.add(e); });
      }
    }
  }
  return all;
}

void find_non_finite(const MatrixView& c, Findings& findings) {
  std::mutex mutex;
  for_each_strip(c, [&](const Strip& strip) {
    alignas(64) std::array<double, max_strip> got;
    read_strip(c, strip, got.data());
    if (all_finite(got.data(), strip.count)) {
      return;
    }
    const std::scoped_lock lock(mutex);
    for (int i = 0; i < strip.count; ++i) {
      if (!std::isfinite(got[i])) {
        findings.add(wrong_element(c, strip, i, got[i], std::nullopt));
      }
    }
  });
  if (findings.wrong > 0) {
    findings.judged = c.batches * c.lines * c.length * part_count(c);
  }
}

}  // namespace gemmbench::check
