#include <algorithm>
#include <type_traits>
#include <vector>

#include "backends/cpu/kernel.h"
#include "backends/support/host_program.h"
#include "harness/gemm/multiples.h"
#include "harness/gemm/planes.h"

namespace gemmbench::cpu {
namespace {

/// The output positions at which a tap is inside the input.
std::pair<int64_t, int64_t> positions_inside(const SpatialAxis& axis, int64_t tap) {
  const int64_t start = axis.input_at(0, tap);
  const auto steps_to = [&](int64_t position) {
    return std::clamp<int64_t>((position - start + axis.stride - 1) / axis.stride, 0,
                               axis.output());
  };
  return {steps_to(0), steps_to(axis.input)};
}

/// The definition: calls `meet(input pixel, tap, output pixel)` for each product of two planes.
template <class Meet>
void for_each_product(const Convolution& convolution, const Meet& meet) {
  const auto& [depth, height, width] = convolution.axes;
  const std::array<int64_t, 3> outputs = convolution.output().extent;
  for (int64_t tap = 0; tap < depth.filter * height.filter * width.filter; ++tap) {
    const int64_t z = tap / width.filter / height.filter;
    const int64_t y = tap / width.filter % height.filter;
    const int64_t x = tap % width.filter;
    const auto [first_d, end_d] = positions_inside(depth, z);
    const auto [first_h, end_h] = positions_inside(height, y);
    const auto [first_w, end_w] = positions_inside(width, x);
    for (int64_t d = first_d; d < end_d; ++d) {
      for (int64_t h = first_h; h < end_h; ++h) {
        const int64_t row = depth.input_at(d, z) * height.input + height.input_at(h, y);
        for (int64_t w = first_w; w < end_w; ++w) {
          meet(row * width.input + width.input_at(w, x), tap,
               (d * outputs[1] + h) * outputs[2] + w);
        }
      }
    }
  }
}

/// `Number` is what the sums are kept in: double, or uint32_t for integers that wrap.
template <class Number>
class ReferenceConvolution : public HostProgram {
 public:
  ReferenceConvolution(const Problem& problem, int threads)
      : problem_(problem), convolution_(problem.convolution.value()), threads_(threads) {}

  void run(const Addresses& addresses) override {
    const PlaneMatrix a(problem_, Role::a, addresses);
    const PlaneMatrix b(problem_, Role::b, addresses);
    const PlaneMatrix c(problem_, Role::c, addresses);
    // Planes of C are computed in tiles only so that their inputs are decoded less often.
    const int64_t height = c.is_filter ? tile : 1;
    const int64_t tiles_down = ceil_div(a.lines, height);
    const int64_t tiles_across = ceil_div(b.lines, tile);
    const int64_t tiles = problem_.batch * tiles_down * tiles_across;
#pragma omp parallel for schedule(dynamic) num_threads(threads_) if (tiles > 1)
    for (int64_t t = 0; t < tiles; ++t) {
      const int64_t row = t / tiles_across % tiles_down * height;
      const int64_t col = t % tiles_across * tile;
      compute_tile(a, b, c, t / tiles_across / tiles_down, {row, std::min(height, a.lines - row)},
                   {col, std::min(tile, b.lines - col)});
    }
  }

 private:
  static constexpr int64_t tile = 16;

  struct Lines {
    int64_t first;
    int64_t count;
  };

  static std::vector<Number> read(const PlaneMatrix& matrix, int64_t group, Lines lines,
                                  int64_t at) {
    using Whole = std::conditional_t<std::is_integral_v<Number>, int64_t, double>;
    std::vector<Number> values;
    for (int64_t line = lines.first; line < lines.first + lines.count; ++line) {
      const auto [outer, channel] = matrix.place(group, line, at);
      for (int64_t pixel = 0; pixel < matrix.view.length; ++pixel) {
        values.push_back(static_cast<Whole>(matrix.view.element(outer, channel, pixel).real()));
      }
    }
    return values;
  }

  void add_products(const Number* a, const Number* b, Number* c) const {
    switch (convolution_.direction) {
      case Direction::forward:
        return for_each_product(
            convolution_, [=](int64_t in, int64_t tap, int64_t out) { c[out] += a[in] * b[tap]; });
      case Direction::backward_data:
        return for_each_product(
            convolution_, [=](int64_t in, int64_t tap, int64_t out) { c[in] += a[out] * b[tap]; });
      case Direction::backward_weights:
        return for_each_product(
            convolution_, [=](int64_t in, int64_t tap, int64_t out) { c[tap] += a[out] * b[in]; });
    }
  }

  void compute_tile(const PlaneMatrix& a, const PlaneMatrix& b, const PlaneMatrix& c, int64_t group,
                    Lines rows, Lines cols) const {
    const int64_t pixels = c.view.length;
    std::vector<Number> sums(rows.count * cols.count * pixels);
    for (int64_t at = 0; at < a.length; ++at) {
      const std::vector<Number> of_a = read(a, group, rows, at);
      const std::vector<Number> of_b = read(b, group, cols, at);
      for (int64_t i = 0; i < rows.count * cols.count; ++i) {
        add_products(&of_a[i / cols.count * a.view.length], &of_b[i % cols.count * b.view.length],
                     &sums[i * pixels]);
      }
    }
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      const auto [outer, channel] = c.place(group, rows.first + i / pixels / cols.count,
                                            cols.first + i / pixels % cols.count);
      if constexpr (std::is_integral_v<Number>) {
        c.view.set_code(outer, channel, i % pixels, sums[i]);
      } else {
        c.view.set_element(outer, channel, i % pixels, sums[i]);
      }
    }
  }

  Problem problem_;
  Convolution convolution_;
  int threads_;
};

}  // namespace

std::unique_ptr<Program> load_reference_convolution(const Problem& problem, int threads) {
  if (info(problem.c.type.element).is_integer()) {
    return std::make_unique<ReferenceConvolution<uint32_t>>(problem, threads);
  }
  return std::make_unique<ReferenceConvolution<double>>(problem, threads);
}

}  // namespace gemmbench::cpu
