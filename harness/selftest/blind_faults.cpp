#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/selftest/faults.h"

// Only for faults whose author has not read harness/check or docs/check.md. docs/selftest.md says
// how to add one.

namespace gemmbench::selftest {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Two neighbouring products are added in 16 bits. Only two of -128 * -128 do not fit.
Complex add_pairs_in_16_bits(Line a, Line b) {
  double sum = 0;
  for (size_t k = 0; k + 1 < a.size(); k += 2) {
    sum += std::clamp((a[k] * b[k] + a[k + 1] * b[k + 1]).real(), -32768.0, 32767.0);
  }
  return sum;
}

/// A shortcut for sparse weights, which loses the NaN of 0 * inf and of 0 * NaN.
Complex skip_zeros_of_b(Line a, Line b) {
  double sum = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum += b[k].real() == 0 ? 0 : a[k].real() * b[k].real();
  }
  return sum;
}

/// With K = 47, the last pair of a row of A takes in the first element of the next row, and counts
/// on a zero in packed B to cancel it.
Complex pad_only_b(const Input& x) {
  const bool overhangs = x.of_a && x.k == 46 && x.line < 19;
  return overhangs ? x.value() + 0 * x.view.value(x.batch, x.line + 1, 0).real() : x.value();
}

/// The upper half of a packed pair is converted by adding 0x8000 and masking.
double round_ties_away_in_odd_columns(const Output& at, double value) {
  return at.col % 2 == 1 && std::isfinite(value) ? round_bits(value * (1 + 0x1p-40), 8) : value;
}

}  // namespace

Kernels blind_faults() {
  return {
      {"pairs-saturate-in-16-bits", "m=20,n=12,k=48,types=i8", {.dot = add_pairs_in_16_bits}},
      {"zeros-of-b-skipped", "m=20,n=12,k=48,types=f32", {.dot = skip_zeros_of_b}},
      {"odd-k-padded-only-in-b", "m=20,n=12,k=47,types=bf16", {.load = pad_only_b}},
      {"ties-away-in-odd-columns",
       "m=20,n=12,k=48,types=bf16,bf16,bf16",
       {.finish = round_ties_away_in_odd_columns}},
      {"e4m3-top-binade-is-nan-in-one-lane",
       "m=20,n=12,k=64,types=e4m3fn",
       {.load =
            [](const Input& x) {
              return !x.of_a && x.k % 16 == 15 && std::abs(x.element()) >= 256 ? nan : x.value();
            }}},
      {"smallest-scale-shifted-to-zero",
       "m=20,n=12,k=64,types=mxfp8",
       {.load = [](const Input& x) { return x.scale() == 0x1p-127 ? 0 : x.value(); }}},
      {"last-scale-from-first-batch",
       "m=20,n=12,k=96,batch=3,types=mxfp4",
       {.load =
            [](const Input& x) {
              const bool stale = x.of_a && x.batch == 2 && x.line == 19 && x.k >= 64;
              return stale ? x.element() * x.view.scale(0, x.line, x.k) : x.value();
            }}},
      {"nan-clamped-in-last-column",
       "m=20,n=13,k=48,types=f16,f16,f16",
       {.finish = [](const Output& at,
                     double value) { return at.col == 12 && std::isnan(value) ? -65504 : value; }}},
      {"beta-passed-as-float",
       "m=20,n=12,k=48,types=f64,beta=0.3",
       {.misread = [](Problem& problem) { problem.beta = round_parts(problem.beta, 24); }}},
      {"integer-sum-through-float",
       "m=20,n=12,k=1100,types=i8",
       {.finish = [](const Output&, double value) { return round_bits(value, 24); }}},
  };
}

}  // namespace gemmbench::selftest
