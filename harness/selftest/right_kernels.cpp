#include <array>

#include "harness/selftest/faults.h"

namespace gemmbench::selftest {
namespace {

constexpr int f32_bits = 24;

/// Without a fused multiply-add. Real numbers stay real, so that an infinity stays one.
Complex product(Complex a, Complex b) {
  return round_parts(a.imag() == 0 && b.imag() == 0 ? a.real() * b.real() : a * b, f32_bits);
}

Complex unfused(Line a, Line b) {
  Complex sum = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum = round_parts(sum + product(a[k], b[k]), f32_bits);
  }
  return sum;
}

Complex pairwise(Line a, Line b) {
  if (a.size() <= 1) {
    return unfused(a, b);
  }
  const size_t half = a.size() / 2;
  return round_parts(
      pairwise(a.first(half), b.first(half)) + pairwise(a.subspan(half), b.subspan(half)),
      f32_bits);
}

Complex in_lanes(Line a, Line b) {
  std::array<Complex, 16> lanes{};
  for (size_t k = 0; k < a.size(); ++k) {
    Complex& lane = lanes[k % lanes.size()];
    lane = round_parts(lane + product(a[k], b[k]), f32_bits);
  }
  Complex sum = 0;
  for (const Complex lane : lanes) {
    sum = round_parts(sum + lane, f32_bits);
  }
  return sum;
}

/// Three real products in place of four.
Complex three_m(Line a, Line b) {
  std::array<float, 3> sums{};
  for (size_t k = 0; k < a.size(); ++k) {
    const std::complex<float> x(a[k]);
    const std::complex<float> y(b[k]);
    sums[0] += x.real() * y.real();
    sums[1] += x.imag() * y.imag();
    sums[2] += (x.real() + x.imag()) * (y.real() + y.imag());
  }
  return {sums[0] - sums[1], sums[2] - sums[0] - sums[1]};
}

bool sums_in_f32(Format output) {
  return !info(output).is_integer() && part_format(output) != Format::f64;
}

bool is_c32(Format output) {
  return output == Format::c32;
}

NamedKernel declaring(std::string_view name, const Contract& contract,
                      Model::Order order = Model::Order::forward) {
  return {.name = name,
          .model = {.arithmetic = contract, .order = order},
          .declared = contract,
          .takes = sums_in_f32};
}

}  // namespace

Kernels right_kernels() {
  return {
      {.name = "sequential"},
      {.name = "reversed", .model = {.order = Model::Order::backward}},
      {.name = "split-k", .model = {.order = Model::Order::split}},
      {.name = "alpha-first", .model = {.scales_first = true}},
      {.name = "unfused", .model = {.dot = unfused}, .takes = sums_in_f32},
      {.name = "pairwise", .model = {.dot = pairwise}, .takes = sums_in_f32},
      {.name = "16-lanes", .model = {.dot = in_lanes}, .takes = sums_in_f32},
      {.name = "complex-3m", .model = {.dot = three_m}, .takes = is_c32},
      declaring("truncating", {24, 1}),
      declaring("truncating-by-16", {24, 16}),
      declaring("declared-14-bit", {14, 32}),
      declaring("declared-14-bit-promoted", {14, 32, 128}),
      declaring("declared-f16", {11}),
      declaring("declared-bf16-partials", {.partial_sum_bits = 8}, Model::Order::split),
  };
}

}  // namespace gemmbench::selftest
