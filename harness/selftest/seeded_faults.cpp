#include <cmath>

#include "harness/selftest/faults.h"

namespace gemmbench::selftest {
namespace {

Model mapping_elements(const std::function<double(double)>& map) {
  return {.load = [=](const Input& x) { return map(x.element()) * x.scale(); }};
}

Model mapping_results(const std::function<double(double)>& map, const Contract& arithmetic = {}) {
  return {.arithmetic = arithmetic, .finish = [=](const Output&, double x) { return map(x); }};
}

Model dropping_last(int64_t count) {
  return {.load = [=](const Input& x) { return x.k >= x.view.length - count ? 0 : x.value(); }};
}

Model misreading_code(double code, double as) {
  return mapping_elements([=](double x) { return std::abs(x) == code ? x / code * as : x; });
}

Model with_input_bits(int bits, const Contract& arithmetic = {}) {
  Model model = mapping_elements([=](double x) { return round_bits(x, bits); });
  model.arithmetic = arithmetic;
  return model;
}

/// The accumulator is rounded to `format` after each `block` of products.
Model accumulating_in(Format format, size_t block) {
  return {.dot = [=](Line a, Line b) {
    double sum = 0;
    for (size_t k = 0; k < a.size(); ++k) {
      sum += a[k].real() * b[k].real();
      sum = (k + 1) % block == 0 ? round_to(format, sum) : sum;
    }
    return sum;
  }};
}

std::function<bool(const Output&)> tile(int64_t row, int64_t col, int64_t side) {
  return [=](const Output& c) { return c.row / side == row / side && c.col / side == col / side; };
}

Kernels indexing_faults() {
  constexpr auto bf16 = "m=24,n=24,k=512,types=bf16,bf16,bf16";
  constexpr auto wide = "m=96,n=96,k=96,types=bf16,bf16,bf16";
  return {
      {"k-tail-dropped", bf16, dropping_last(8)},
      {"last-k-dropped", "m=24,n=24,k=512,types=e4m3fn,e4m3fn,e4m3fn", dropping_last(1)},
      {"last-row-unwritten",
       bf16,
       {.skips = [](const Output& c) { return c.row == c.problem.m - 1; }}},
      {"last-column-unwritten",
       "m=24,n=24,k=512,types=f16,f16,f16",
       {.skips = [](const Output& c) { return c.col == c.problem.n - 1; }}},
      {"one-element-is-its-neighbour",
       wide,
       {.load =
            [](const Input& x) { return x.view.value(0, x.of_a ? x.line : x.line / 2 * 2, x.k); },
        .only = tile(37, 53, 1)}},
      {"one-element-misses-a-product",
       wide,
       {.load = [](const Input& x) { return x.k == 41 ? 0 : x.value(); }, .only = tile(37, 53, 1)}},
      {"stale-k-tile-in-one-tile",
       wide,
       {.load =
            [](const Input& x) {
              return x.view.value(0, x.line, x.of_a && x.k / 32 == 1 ? x.k - 32 : x.k);
            },
        .only = tile(40, 48, 8)}},
      {"b-transposed-in-blocks",
       bf16,
       {.load =
            [](const Input& x) {
              return x.of_a ? x.value()
                            : x.view.value(0, x.line / 8 * 8 + x.k % 8, x.k / 8 * 8 + x.line % 8);
            }}},
      {"lda-ignored",
       "m=24,n=24,k=512,lda=520,types=bf16",
       {.misread = [](Problem& p) { p.a.row_stride = p.k; }}},
      {"padding-read-times-zero",
       "m=24,n=24,k=500,lda=512,ldb=512,types=bf16",
       {.load =
            [](const Input& x) {
              return x.value() + 0.0 * x.view.element(0, x.line, x.view.length).real();
            }}},
      {"conjugation-ignored",
       "m=16,n=16,k=512,types=c32,layout=jt",
       {.misread = [](Problem& p) { p.a.conjugate = false; }}},
      {"batch-stride-of-b-is-zero",
       "batch=3,m=16,n=16,k=256,types=bf16",
       {.misread = [](Problem& p) { p.b.batch_stride = 0; }}},
      {"beta-ignored",
       "m=24,n=24,k=512,types=f16,f16,f16,beta=1",
       {.misread = [](Problem& p) { p.beta = 0; }}},
      {"beta-zero-reads-c",
       "m=24,n=24,k=512,types=f16,f16,f16",
       {.misread = [](Problem& p) { p.beta = 1e-30; }}},
      {"index-wraps",
       bf16,
       {.load =
            [](const Input& x) {
              const int64_t index = (x.line * x.view.length + x.k) % 8192;
              return x.view.value(0, index / x.view.length, index % x.view.length);
            }}},
  };
}

Kernels decoding_faults() {
  constexpr auto mxfp4 = "m=24,n=24,k=512,types=mxfp4";
  constexpr auto mxfp8 = "m=24,n=24,k=512,types=mxfp8";
  constexpr auto f16 = "m=24,n=24,k=512,types=f16,f16,f16";
  return {
      {"nibbles-of-a-swapped",
       mxfp4,
       {.load = [](const Input& x) { return x.view.value(0, x.line, x.of_a ? x.k ^ 1 : x.k); }}},
      {"scale-blocks-off-by-one",
       mxfp8,
       {.load =
            [](const Input& x) {
              return x.element() * x.view.scale(0, x.line, (x.k + 32) % x.view.length);
            }}},
      {"scales-ignored", mxfp8, {.load = [](const Input& x) { return x.element(); }}},
      {"scales-of-b-ignored",
       mxfp4,
       {.load = [](const Input& x) { return x.of_a ? x.value() : x.element(); }}},
      {"e2m1-half-read-as-zero", mxfp4, misreading_code(0.5, 0)},
      {"e2m1-six-read-as-five", mxfp4, misreading_code(6, 5)},
      {"e4m3fn-read-as-fnuz",
       "m=24,n=24,k=512,types=e4m3fn",
       {.misread = [](Problem& p) { p.a.type.element = p.b.type.element = Format::e4m3fnuz; }}},
      {"subnormal-inputs-flushed", f16,
       mapping_elements([](double x) { return std::abs(x) < 0x1p-14 ? 0 : x; })},
      {"nan-lost-in-a-clamp", f16,
       mapping_results([](double x) { return std::isnan(x) ? 65504 : x; })},
      {"nan-scale-read-as-a-number",
       mxfp8,
       {.load = [](const Input& x) { return x.element() * std::fmin(x.scale(), 0x1p128); }}},
  };
}

Kernels precision_faults() {
  constexpr auto f32 = "m=24,n=24,k=512";
  constexpr auto bf16 = "m=24,n=24,k=512,types=bf16,bf16,bf16";
  constexpr auto e4m3 = "m=24,n=24,k=512,types=e4m3fn";
  constexpr auto e4m3_out = "m=24,n=24,k=512,types=e4m3fn,e4m3fn,e4m3fn";
  constexpr Contract truncating{.accumulator_bits = 24, .truncation_block = 1};
  constexpr Contract narrow{.accumulator_bits = 14, .truncation_block = 32};
  constexpr Contract bf16_partials{.partial_sum_bits = 8};
  return {
      {"tf32-inputs", f32, with_input_bits(11)},
      {"tf32-inputs-behind-truncation", "m=3,n=3,k=36864", with_input_bits(11, truncating),
       truncating},
      {"bf16-inputs", f32, with_input_bits(8)},
      {"f16-accumulator", "m=24,n=24,k=512,types=f16,f16,f16", accumulating_in(Format::f16, 16)},
      {"bf16-accumulator", bf16, accumulating_in(Format::bf16, 64)},
      {"f16-accumulator-behind-e4m3", e4m3_out, accumulating_in(Format::f16, 16)},
      {"14-bit-accumulator", e4m3, {.arithmetic = narrow}},
      {"14-bit-accumulator-promoted", e4m3, {.arithmetic = {14, 32, 128}}},
      {"output-truncated", bf16, mapping_results([](double x) { return truncate_bits(x, 8); })},
      {"output-truncated-behind-14-bits", e4m3_out,
       mapping_results([](double x) { return truncate_bits(x, 4); }, narrow), narrow},
      {"output-ties-away-from-zero", bf16,
       mapping_results([](double x) { return x * (1 + 0x1p-40); })},
      {"partial-sums-in-bf16", bf16, {.arithmetic = bf16_partials, .order = Model::Order::split}},
      {"partial-sums-in-bf16-in-one-tile",
       "m=96,n=96,k=96,types=bf16,bf16,bf16",
       {.arithmetic = bf16_partials,
        .order = Model::Order::split,
        .pieces = 2,
        .only = tile(36, 52, 4)}},
      {"int8-pairs-saturate", "m=24,n=24,k=512,types=u8,i8", {.dot = saturating_pairs}},
      {"int8-summed-in-f32", "m=3,n=3,k=36864,types=u8,i8", accumulating_in(Format::f32, 1)},
  };
}

}  // namespace

Kernels seeded_faults() {
  return joined({indexing_faults(), decoding_faults(), precision_faults()});
}

}  // namespace gemmbench::selftest
