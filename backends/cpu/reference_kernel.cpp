#include <algorithm>
#include <complex>
#include <type_traits>
#include <vector>

#include "backends/cpu/kernel.h"
#include "backends/support/host_program.h"
#include "harness/gemm/multiples.h"

namespace gemmbench::cpu {
namespace {

// C is computed in square tiles, only so that an element is decoded once a tile rather than once a
// product.
constexpr int64_t tile = 64;

/// `Number` is what the sums are kept in: double, complex, or uint32_t for integers that wrap.
template <typename Number>
Number to_number(std::complex<double> value) {
  if constexpr (std::is_integral_v<Number>) {
    return static_cast<Number>(static_cast<int64_t>(value.real()));
  } else if constexpr (std::is_floating_point_v<Number>) {
    return value.real();
  } else {
    return value;
  }
}

template <typename Number>
Number product(Number x, Number y) {
  return x * y;
}

/// As a BLAS does it. The standard's operator tests each product for NaN, at several times the
/// cost.
std::complex<double> product(std::complex<double> x, std::complex<double> y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

template <typename Number>
class ReferenceProgram : public HostProgram {
 public:
  ReferenceProgram(const Problem& problem, int threads) : problem_(problem), threads_(threads) {}

  void run(const Addresses& addresses) override {
    const int64_t tiles_m = ceil_div(problem_.m, tile);
    const int64_t tiles_n = ceil_div(problem_.n, tile);
    const int64_t tiles = problem_.batch * tiles_m * tiles_n;
#pragma omp parallel for schedule(dynamic) num_threads(threads_) if (tiles > 1)
    for (int64_t t = 0; t < tiles; ++t) {
      compute_tile(addresses, t / tiles_n / tiles_m, t / tiles_n % tiles_m * tile,
                   t % tiles_n * tile);
    }
  }

 private:
  void compute_tile(const Addresses& addresses, int64_t batch, int64_t row, int64_t col) const {
    const MatrixView a(problem_, Role::a, addresses);
    const MatrixView b(problem_, Role::b, addresses);
    const MatrixView c(problem_, Role::c, addresses);
    const int64_t rows = std::min(tile, problem_.m - row);
    const int64_t cols = std::min(tile, problem_.n - col);

    std::vector<Number> sums(rows * cols);
    std::vector<Number> b_values(cols);
    for (int64_t k = 0; k < problem_.k; ++k) {
      for (int64_t j = 0; j < cols; ++j) {
        b_values[j] = to_number<Number>(b.value(batch, col + j, k));
      }
      for (int64_t i = 0; i < rows; ++i) {
        const auto a_value = to_number<Number>(a.value(batch, row + i, k));
        for (int64_t j = 0; j < cols; ++j) {
          sums[i * cols + j] += product(a_value, b_values[j]);
        }
      }
    }
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) {
        store(c, batch, row + i, col + j, sums[i * cols + j]);
      }
    }
  }

  void store(const MatrixView& c, int64_t batch, int64_t row, int64_t col, Number sum) const {
    Number result = to_number<Number>(problem_.alpha) * sum;
    if (problem_.beta != 0.0) {
      result += to_number<Number>(problem_.beta) * to_number<Number>(c.element(batch, row, col));
    }
    if constexpr (std::is_integral_v<Number>) {
      c.set_code(batch, row, col, result);
    } else {
      c.set_element(batch, row, col, result);
    }
  }

  Problem problem_;
  int threads_;
};

class ReferenceKernel : public Kernel {
 public:
  explicit ReferenceKernel(int threads) : threads_(threads) {}

  bool takes(const Problem& /*problem*/) const override { return true; }

  void plan(const Problem& /*problem*/, Plan& plan, Facts& /*facts*/) override {
    plan.tile = {tile, tile, 1};
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/) override {
    if (problem.convolution) {
      return load_reference_convolution(problem, threads_);
    }
    const FormatInfo& output = info(problem.c.type.element);
    if (output.is_integer()) {
      return std::make_unique<ReferenceProgram<uint32_t>>(problem, threads_);
    }
    if (output.is_complex()) {
      return std::make_unique<ReferenceProgram<std::complex<double>>>(problem, threads_);
    }
    return std::make_unique<ReferenceProgram<double>>(problem, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_reference_kernel(const BackendOptions& options) {
  return std::make_unique<ReferenceKernel>(options.threads);
}

}  // namespace gemmbench::cpu
