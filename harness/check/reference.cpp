#include "harness/check/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "harness/check/convolution/sampled_convolution.h"
#include "harness/check/parallel.h"
#include "harness/check/sampled_fills.h"

namespace gemmbench::check {
namespace {

/// Lines are decoded this many k at a time, so that all of a sample's stay in the cache.
constexpr int chunk = 512;

struct Sums {
  std::array<double, 2> parts{};
  double squares = 0;
  uint32_t wrapped = 0;
  int64_t terms = 0;
};

GEMMBENCH_CLONES void add_products(const double* a, const double* b, int count, double sign,
                                   double& total, double& squares) {
  double sum = 0;
  double sum_of_squares = 0;
#pragma omp simd reduction(+ : sum, sum_of_squares)
  for (int i = 0; i < count; ++i) {
    const double product = a[i] * b[i];
    sum += product;
    sum_of_squares += product * product;
  }
  total += sign * sum;
  squares += sum_of_squares;
}

uint32_t wrapped(double integer) {
  return static_cast<uint32_t>(static_cast<int32_t>(integer));
}

GEMMBENCH_CLONES uint32_t wrapping_dot(const double* a, const double* b, int count) {
  uint32_t sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += wrapped(a[i]) * wrapped(b[i]);
  }
  return sum;
}

/// What enters the product from `count` k of each line, laid out as [line][part][k].
void read_values(const MatrixView& view, int64_t batch, std::span<const int64_t> lines, int64_t at,
                 int count, std::vector<double>& values) {
  const int parts = part_count(view);
  values.resize(lines.size() * parts * count);
  double* to = values.data();
  for (const int64_t line : lines) {
    for (int part = 0; part < parts; ++part, to += count) {
      read_strip(view, {.batch = batch, .line = line, .at = at, .count = count, .part = part}, to);
      if (part == 1 && view.conjugate) {
        std::transform(to, to + count, to, std::negate());
      }
      if (!view.type.is_scaled()) {
        continue;
      }
      const int block = view.type.block > 0 ? view.type.block : chunk;
      std::array<double, chunk> scales;
      read_strip(scales_of(view),
                 {batch, line, view.type.block > 0 ? at / block : 0, (count + block - 1) / block},
                 scales.data());
      for (int first = 0; first < count; first += block) {
        std::for_each(to + first, to + std::min(count, first + block),
                      [scale = scales[first / block]](double& value) { value *= scale; });
      }
    }
  }
}

/// The sums for every crossing of `rows` and `cols`, row by row.
std::vector<Sums> sum_products(const Operands& operands, int64_t batch,
                               std::span<const int64_t> rows, std::span<const int64_t> cols) {
  const int parts = part_count(operands.c);
  const bool integer = operands.is_integer();
  const int64_t k = has_product(operands.problem) ? operands.problem.k : 0;
  std::vector<Sums> sums(rows.size() * cols.size());
  std::vector<double> a;
  std::vector<double> b;
  for (int64_t at = 0; at < k; at += chunk) {
    const int count = static_cast<int>(std::min<int64_t>(chunk, k - at));
    read_values(operands.a, batch, rows, at, count, a);
    read_values(operands.b, batch, cols, at, count, b);
    Sums* sum = sums.data();
    for (size_t i = 0; i < rows.size(); ++i) {
      const double* row = &a[i * parts * count];
      const int64_t terms = parts * count - std::count(row, row + parts * count, 0.0);
      for (size_t j = 0; j < cols.size(); ++j, ++sum) {
        const double* col = &b[j * parts * count];
        sum->terms += terms;
        if (integer) {
          sum->wrapped += wrapping_dot(row, col, count);
          continue;
        }
        for (int pair = 0; pair < parts * parts; ++pair) {
          const int p = pair / 2;
          const int q = pair % 2;
          add_products(row + p * count, col + q * count, count, pair == 3 ? -1 : 1,
                       sum->parts[p ^ q], sum->squares);
        }
      }
    }
  }
  return sums;
}

/// Adds alpha and beta to the sums of `element`.
void finish(const Operands& operands, const Sums& sums, Expected& element) {
  const auto [alpha, beta] = std::pair(operands.problem.alpha, operands.problem.beta);
  const std::complex<double> c =
      beta == 0.0 ? 0.0 : operands.c.element(element.batch, element.row, element.col);
  if (operands.is_integer()) {
    element.value = static_cast<int32_t>(wrapped(alpha.real()) * sums.wrapped +
                                         wrapped(beta.real()) * wrapped(c.real()));
    return;
  }
  const std::complex<double> sum =
      element.cancels ? 0.0 : std::complex(sums.parts[0], sums.parts[1]);
  // A complex product would turn a real infinity into NaN.
  const bool real = part_count(operands.c) == 1;
  element.value = (real ? alpha.real() * sum.real() : alpha * sum) + beta * c;
  element.product_norm = magnitude(alpha) * std::sqrt(sums.squares);
  element.c_norm = magnitude(beta * c);
  element.terms = sums.terms;
}

}  // namespace

std::vector<Expected> compute_reference(const Operands& operands, const Sample& sample) {
  if (operands.problem.convolution) {
    return compute_convolution_reference(PlaneOperands(operands), sample);
  }
  std::vector<Expected> expected(sample.size());
  const int64_t rows = std::ssize(sample.rows);
  const int64_t cols = std::ssize(sample.cols);
  // Each task decodes the rows for itself, which takes about as long as multiplying a few columns.
  const int64_t width = operands.problem.k > chunk ? 8 : cols;
  const int64_t pieces = (cols + width - 1) / width;
  const auto compute = [&](int64_t first_task, int64_t end) {
    for (int64_t task = first_task; task < end; ++task) {
      const int64_t batch = sample.batches[task / pieces];
      const int64_t first = task % pieces * width;
      const auto some_cols = std::span(sample.cols).subspan(first, std::min(width, cols - first));
      const std::vector<Sums> sums = sum_products(operands, batch, sample.rows, some_cols);
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < std::ssize(some_cols); ++j) {
          Expected& element = expected[(task / pieces * rows + i) * cols + first + j];
          element = {.batch = batch, .row = sample.rows[i], .col = some_cols[j]};
          element.cancels = sample.fill == Fill::cancelling && cancels_wholly(i);
          finish(operands, sums[i * some_cols.size() + j], element);
        }
      }
    }
  };
  parallel_ranges(std::ssize(sample.batches) * pieces, (rows + 8) * width * operands.problem.k,
                  compute);
  return expected;
}

}  // namespace gemmbench::check
