#include "harness/selftest/model_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "harness/gemm/planes.h"
#include "harness/gemm/workload.h"

namespace gemmbench::selftest {
namespace {

int bits_of(const Problem& problem, const Model& model) {
  const int widest = part_format(problem.c.type.element) == Format::f64 ? 53 : 24;
  return model.arithmetic.accumulator_bits > 0 ? model.arithmetic.accumulator_bits : widest;
}

Complex times(Complex a, Complex b) {
  return a.imag() == 0 && b.imag() == 0 ? a.real() * b.real() : a * b;
}

std::vector<Complex> load_lines(const MatrixView& view, bool of_a, int64_t batch,
                                const Model& model) {
  std::vector<Complex> values;
  values.reserve(view.lines * view.length);
  for (int64_t line = 0; line < view.lines; ++line) {
    for (int64_t i = 0; i < view.length; ++i) {
      const int64_t k = model.order == Model::Order::backward ? view.length - 1 - i : i;
      values.push_back(model.load ? model.load({view, of_a, batch, line, k})
                                  : view.value(batch, line, k));
    }
  }
  return values;
}

Complex chain(const Complex* a, const Complex* b, int64_t count, Complex sum,
              const Contract& contract, int bits) {
  const int block = std::max(contract.truncation_block, 1);
  Complex promoted = 0;
  for (int64_t k = 0; k < count; ++k) {
    sum += times(a[k], b[k]);
    if (contract.truncation_block == 0) {
      sum = round_parts(sum, bits);
    } else if ((k + 1) % block == 0 || k + 1 == count) {
      sum = {truncate_bits(sum.real(), bits), truncate_bits(sum.imag(), bits)};
    }
    if (contract.promotion_interval > 0 && (k + 1) % contract.promotion_interval == 0) {
      promoted = round_parts(promoted + std::exchange(sum, 0), 24);
    }
  }
  return round_parts(promoted + sum, std::max(bits, 24));
}

Complex float_element(const Problem& problem, const Model& model, const Complex* a,
                      const Complex* b, Complex c) {
  const int bits = bits_of(problem, model);
  const int wide = std::max(bits, 24);
  const Complex scaled_c = round_parts(times(round_parts(problem.beta, wide), c), wide);
  const int64_t k = problem.alpha == 0.0 ? 0 : problem.k;
  Complex sum = model.scales_first ? scaled_c : 0;
  if (model.dot) {
    sum += model.dot({a, a + k}, {b, b + k});
  } else if (model.order == Model::Order::split) {
    const int kept =
        model.arithmetic.partial_sum_bits > 0 ? model.arithmetic.partial_sum_bits : wide;
    for (int piece = 0; piece < model.pieces; ++piece) {
      const int64_t first = k * piece / model.pieces;
      const Complex partial = chain(a + first, b + first, k * (piece + 1) / model.pieces - first, 0,
                                    model.arithmetic, bits);
      sum = round_parts(sum + round_parts(partial, kept), wide);
    }
  } else {
    sum = chain(a, b, k, sum, model.arithmetic, bits);
  }
  return model.scales_first
             ? sum
             : round_parts(
                   round_parts(times(round_parts(problem.alpha, wide), sum), wide) + scaled_c,
                   wide);
}

double integer_element(const Problem& problem, const Model& model, const Complex* a,
                       const Complex* b, Complex c) {
  const auto wrap = [](Complex x) { return static_cast<uint32_t>(static_cast<int64_t>(x.real())); };
  uint32_t sum = model.dot ? wrap(model.dot({a, a + problem.k}, {b, b + problem.k})) : 0;
  for (int64_t k = 0; k < problem.k && !model.dot; ++k) {
    sum += wrap(a[k]) * wrap(b[k]);
  }
  return static_cast<int32_t>(wrap(problem.alpha) * sum + wrap(problem.beta) * wrap(c));
}

void write_element(const Output& output, const MatrixView& c, const Model& model,
                   const Complex* row, const Complex* col) {
  if ((model.only && !model.only(output)) || (model.skips && model.skips(output))) {
    return;
  }
  const Problem& problem = output.problem;
  const Complex old = problem.beta == 0.0 ? 0 : c.element(output.batch, output.row, output.col);
  const Complex value = info(c.type.element).is_integer()
                            ? integer_element(problem, model, row, col, old)
                            : float_element(problem, model, row, col, old);
  c.set_element(output.batch, output.row, output.col,
                model.finish ? model.finish(output, value.real()) : value);
}

/// The K values that a line of one operand gives to a pixel of a convolution's result.
std::vector<Complex> load_taps(const PlaneMatrix& matrix, bool of_a, int64_t group, int64_t line,
                               std::span<const int64_t> pixels, const Model& model) {
  std::vector<Complex> values;
  for (int64_t at = 0; at < matrix.length; ++at) {
    const auto [outer, channel] = matrix.place(group, line, at);
    for (const int64_t pixel : pixels) {
      const Input input{matrix.view, of_a, outer, channel, pixel};
      values.push_back(pixel == PixelMap::none ? 0
                                               : (model.load ? model.load(input) : input.value()));
    }
  }
  if (model.order == Model::Order::backward) {
    std::ranges::reverse(values);
  }
  return values;
}

/// The pixels of A and of B that meet in one pixel of C.
std::array<std::vector<int64_t>, 2> pair_pixels(const Convolution& convolution, int64_t pixel,
                                                const Model& model) {
  std::array<SpatialAxis, 3> axes = convolution.axes;
  if (model.pairing) {
    model.pairing(axes);
  }
  const PixelMap map(convolution, axes);
  std::array<std::vector<int64_t>, 2> pixels;
  pixels.fill(
      std::vector<int64_t>(tensor_of(convolution, static_cast<Role>(map.fixed_side())).pixels()));
  std::iota(pixels[map.fixed_side()].begin(), pixels[map.fixed_side()].end(), 0);
  std::vector<int64_t>& sliding = pixels[1 - map.fixed_side()];
  map.along_sum(pixel, 0, sliding);
  for (size_t i = 1; i < sliding.size() && model.pads_with_last_pixel; ++i) {
    sliding[i] = sliding[i] == PixelMap::none ? sliding[i - 1] : sliding[i];
  }
  return pixels;
}

void convolve(const Problem& problem, const Model& model, const Addresses& addresses) {
  const PlaneMatrix a(problem, Role::a, addresses);
  const PlaneMatrix b(problem, Role::b, addresses);
  const PlaneMatrix c(problem, Role::c, addresses);
  for (int64_t index = 0; index < problem.batch * c.view.length; ++index) {
    const int64_t group = index / c.view.length;
    const int64_t pixel = index % c.view.length;
    const auto pixels = pair_pixels(problem.convolution.value(), pixel, model);
    std::vector<std::vector<Complex>> cols(b.lines);
    for (int64_t j = 0; j < b.lines; ++j) {
      cols[j] = load_taps(b, false, group, j, pixels[1], model);
    }
    for (int64_t i = 0; i < a.lines; ++i) {
      const std::vector<Complex> row = load_taps(a, true, group, i, pixels[0], model);
      for (int64_t j = 0; j < b.lines; ++j) {
        const auto [outer, channel] = c.place(group, i, j);
        write_element({problem, outer, channel, pixel}, c.view, model, row.data(), cols[j].data());
      }
    }
  }
}

void run(Problem problem, const Model& model, const Addresses& addresses) {
  if (model.misread) {
    model.misread(problem);
  }
  if (problem.convolution) {
    convolve(problem, model, addresses);
    return;
  }
  const MatrixView c(problem, Role::c, addresses);
  const int bits = bits_of(problem, model);
  const bool integer = info(c.type.element).is_integer();
  for (int64_t batch = 0; batch < problem.batch && c.lines * c.length > 0; ++batch) {
    const std::vector<Complex> a = load_lines({problem, Role::a, addresses}, true, batch, model);
    std::vector<Complex> b = load_lines({problem, Role::b, addresses}, false, batch, model);
    for (Complex& value : b) {
      if (model.scales_first && !integer) {
        value = round_parts(times(round_parts(problem.alpha, bits), value), bits);
      }
    }
    for (int64_t i = 0; i < problem.m; ++i) {
      for (int64_t j = 0; j < problem.n; ++j) {
        write_element({problem, batch, i, j}, c, model, a.data() + i * problem.k,
                      b.data() + j * problem.k);
      }
    }
  }
}

}  // namespace

double round_bits(double value, int bits) {
  if (bits >= 53 || !std::isfinite(value)) {
    return value;
  }
  const auto code = std::bit_cast<uint64_t>(value);
  const int cut = 53 - bits;
  const uint64_t half = (uint64_t{1} << (cut - 1)) - 1 + (code >> cut & 1);
  return std::bit_cast<double>((code + half) >> cut << cut);
}

Complex round_parts(Complex value, int bits) {
  return {round_bits(value.real(), bits), round_bits(value.imag(), bits)};
}

double truncate_bits(double value, int bits) {
  const int cut = 53 - bits;
  return std::isnan(value) ? value
                           : std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> cut << cut);
}

Kernel make_kernel(const Problem& problem, const Model& model) {
  return [problem, model, launches = int64_t{0}](const Addresses& addresses) mutable {
    const auto compute = [&] {
      if (model.only) {
        run(problem, {.skips = model.only}, addresses);
      }
      run(problem, model, addresses);
    };
    if (model.launch) {
      model.launch({problem, addresses, launches++, compute});
    } else {
      compute();
    }
  };
}

Problem problem_of(std::string_view text) {
  return parse_workload(parse_case(text)).problem;
}

}  // namespace gemmbench::selftest
