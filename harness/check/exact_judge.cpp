#include <array>
#include <cmath>
#include <mutex>

#include "harness/check/exact_draws.h"
#include "harness/check/exact_fill.h"
#include "harness/check/output_rounding.h"

namespace gemmbench::check {
namespace {

template <class T>
using StripArray = std::array<T, max_strip>;

/// What a strip of C is made of, in units; the index of `sum` and `c` is the part.
struct Terms {
  std::array<StripArray<int32_t>, 2> sum;
  std::array<StripArray<int32_t>, 2> c;
  StripArray<float> gain;  // of the row and the column
};

/// Along a strip of C, the line of one input stays fixed and that of the other moves.
GEMMBENCH_CLONES void compute_terms(const Operands& operands, const ExactPlan& plan,
                                    const Strip& strip, Terms& __restrict terms) {
  const bool along = strip.along;
  const MatrixView& fixed_view = operands.input(along ? 0 : 1);
  const MatrixView& moving_view = operands.input(along ? 1 : 0);
  const ExactLines fixed(plan.sides[along ? 0 : 1], fixed_view, strip.batch);
  const ExactLines moving(plan.sides[along ? 1 : 0], moving_view, strip.batch);
  const uint32_t fixed_key = fixed.key(along ? strip.line : strip.at);
  const auto first = static_cast<uint32_t>(along ? strip.at : strip.line);
  const int parts = part_count(operands.c);
  const int count = strip.count;

  StripArray<uint32_t> keys;
  for (int i = 0; i < count; ++i) {
    keys[i] = moving.key(first + i);
    terms.gain[i] = power_of_two(fixed.exponent(fixed_key) + moving.exponent(keys[i]));
  }
  for (int part = 0; part < parts; ++part) {
    for (int i = 0; i < count; ++i) {
      terms.sum[part][i] = 0;
      terms.c[part][i] =
          initial_c(plan, along ? fixed_key : keys[i], along ? keys[i] : fixed_key, part);
    }
  }
  for (const uint32_t key : plan.residue) {
    for (int p = 0; p < parts; ++p) {
      for (int q = 0; q < parts; ++q) {
        const int flips =
            (p & q) + (fixed_view.conjugate ? p : 0) + (moving_view.conjugate ? q : 0);
        const float factor = fixed.element(fixed_key, key, p, flips % 2 == 0 ? 1 : -1, 0);
        int32_t* sum = terms.sum[p ^ q].data();
        for (int i = 0; i < count; ++i) {
          sum[i] += static_cast<int32_t>(moving.element(keys[i], key & ~in_triple, q, factor, 0));
        }
      }
    }
  }
}

/// Fills `want`, and returns whether any of `got` is further from it than the tolerance.
GEMMBENCH_CLONES bool compare_floats(const Operands& operands, const ExactPlan& plan,
                                     const Strip& strip, const Terms& terms, const double* got,
                                     double* __restrict want) {
  const std::complex<double> alpha = operands.problem.alpha * std::ldexp(1.0, plan.unit_exponent);
  const std::complex<double> beta = operands.problem.beta * std::ldexp(1.0, plan.c_exponent);
  const int part = strip.part;
  const int other = part_count(operands.c) - 1 - part;
  const double turn = part == 0 ? -1 : 1;
  const std::array factors{alpha.real(), turn * alpha.imag(), beta.real(), turn * beta.imag()};
  const double tolerance = plan.tolerance;
  int64_t misses = 0;
  for (int i = 0; i < strip.count; ++i) {
    want[i] = terms.gain[i] * (factors[0] * terms.sum[part][i] + factors[1] * terms.sum[other][i] +
                               factors[2] * terms.c[part][i] + factors[3] * terms.c[other][i]);
    misses += std::abs(got[i] - want[i]) <= tolerance * terms.gain[i] ? 0 : 1;
  }
  return misses > 0;
}

GEMMBENCH_CLONES uint32_t wrapping_sum(const float* values, int count) {
  uint32_t sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += static_cast<uint32_t>(static_cast<int32_t>(values[i]));
  }
  return sum;
}

/// With an offset u in a row and v in a column, (a + u)(b + v) adds v * sum(a) + u * sum(b) +
/// K * u * v.
class OffsetTerms {
 public:
  OffsetTerms(const Operands& operands, const ExactPlan& plan) : operands_(operands) {
    for (int side = 0; side < 2 && operands.is_integer(); ++side) {
      const MatrixView& view = operands.input(side);
      lines_[side].resize(view.batches * view.lines);
      parallel_ranges(std::ssize(lines_[side]), view.length, [&](int64_t first, int64_t end) {
        for (int64_t line = first; line < end; ++line) {
          lines_[side][line] = measure(plan, side, {line / view.lines, line % view.lines});
        }
      });
    }
  }

  uint32_t at(const Strip& strip, int i) const {
    const Line& row = line_of(0, strip.batch, strip.line_of(i));
    const Line& col = line_of(1, strip.batch, strip.at_of(i));
    const auto k = static_cast<uint32_t>(operands_.problem.k);
    return col.offset * row.sum + row.offset * (col.sum + k * col.offset);
  }

 private:
  struct Line {
    uint32_t offset = 0;
    uint32_t sum = 0;
  };

  Line measure(const ExactPlan& plan, int side, Strip strip) const {
    const MatrixView& view = operands_.input(side);
    const ExactLines lines(plan.sides[side], view, strip.batch);
    Line line{static_cast<uint32_t>(lines.offset(lines.key(strip.line)))};
    StripArray<float> values;
    for (; plan.sides[1 - side].has_offsets() && strip.at < view.length; strip.at += max_strip) {
      strip.count = static_cast<int>(std::min<int64_t>(max_strip, view.length - strip.at));
      exact_elements(operands_, plan, side, strip, values.data());
      line.sum += wrapping_sum(values.data(), strip.count);
    }
    return line;
  }

  const Line& line_of(int side, int64_t batch, int64_t line) const {
    const MatrixView& view = operands_.input(side);
    return lines_[side][(view.batch_stride == 0 ? 0 : batch) * view.lines + line];
  }

  const Operands& operands_;
  std::array<std::vector<Line>, 2> lines_;
};

bool compare_integers(const Problem& problem, const OffsetTerms& offsets, const Strip& strip,
                      const Terms& terms, const double* got, double* want) {
  const auto alpha = static_cast<uint32_t>(static_cast<int32_t>(problem.alpha.real()));
  const auto beta = static_cast<uint32_t>(static_cast<int32_t>(problem.beta.real()));
  for (int i = 0; i < strip.count; ++i) {
    want[i] = static_cast<int32_t>(alpha * (terms.sum[0][i] + offsets.at(strip, i)) +
                                   beta * terms.c[0][i]);
  }
  return !std::equal(got, got + strip.count, want);
}

}  // namespace

Findings judge_exact(const Operands& operands, const ExactPlan& plan) {
  const MatrixView& c = operands.c;
  Findings findings =
      operands.blank_findings(Fill::exact, c.batches * c.lines * c.length * part_count(c));
  const bool integer = operands.is_integer();
  const OutputRounding rounding(c.type.element, operands.contract);
  const OffsetTerms offsets(operands, plan);
  std::mutex mutex;
  for_each_strip(c, [&](const Strip& strip) {
    alignas(64) Terms terms;
    alignas(64) StripArray<double> got;
    alignas(64) StripArray<double> want;
    compute_terms(operands, plan, strip, terms);
    read_strip(c, strip, got.data());
    if (!(integer
              ? compare_integers(operands.problem, offsets, strip, terms, got.data(), want.data())
              : compare_floats(operands, plan, strip, terms, got.data(), want.data()))) {
      return;
    }
    std::unique_lock lock(mutex, std::defer_lock);
    for (int i = 0; i < strip.count; ++i) {
      if (integer ? got[i] == want[i]
                  : rounding.excess(got[i], want[i]) <= plan.tolerance * terms.gain[i]) {
        continue;
      }
      if (!lock) {
        lock.lock();
      }
      findings.add(wrong_element(c, strip, i, got[i], want[i]));
    }
  });
  return findings;
}

}  // namespace gemmbench::check
