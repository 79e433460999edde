#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "harness/selftest/faults.h"

// Each imitates the effect of a public report, which the comment above it names. Limits of 2^31 and
// of a GPU's grid are scaled down where they would take long; the catalogue `limits` has them.

namespace gemmbench::selftest {
namespace {

std::string bytes_of(const Call& call, Role role) {
  return {static_cast<const char*>(call.addresses[static_cast<Slot>(role)]),
          static_cast<size_t>(data_bytes(call.problem, role))};
}

std::string inputs_of(const Call& call) {
  return bytes_of(call, Role::a) + bytes_of(call, Role::b);
}

Kernels edge_faults() {
  const auto is_last = [](const Output& c) {
    return c.row == c.problem.m - 1 && c.col == c.problem.n - 1;
  };
  return {
      // rocBLAS 340
      {"corner-element-misses-the-last-k",
       "m=3,n=1,k=5,types=f16,f16,f16,layout=nn",
       {.load = [](const Input& x) { return x.k == x.view.length - 1 ? 0 : x.value(); },
        .only = is_last}},
      // legacy-rocm-build 5722
      {"k-tail-ignores-the-workgroup",
       "m=48,n=40,k=1,types=i8",
       {.load =
            [](const Input& x) {
              return x.view.value(0, x.k >= x.view.length / 16 * 16 ? x.line % 32 : x.line, x.k);
            }}},
      // Composable Kernel 512
      {"k-rounded-down-to-a-tile",
       "m=32,n=32,k=133,types=f16",
       {.misread = [](Problem& p) { p.k -= p.k % 32; }}},
      // Triton 934
      {"k-of-one-read-as-a-tile",
       "m=1,n=128,k=1,types=f16",
       {.misread = [](Problem& p) { p.k = std::max<int64_t>(p.k, 16); }}},
      // OpenBLAS 2914
      {"empty-k-leaves-c-unwritten",
       "m=1,n=1,k=0",
       {.skips = [](const Output& c) { return c.problem.k == 0; }}},
      // FlashInfer 4724
      {"beta-zero-reads-c-in-edge-tiles",
       "m=70,n=70,k=16,types=bf16",
       {.misread = [](Problem& p) { p.beta = p.beta == 0.0 ? 1e-30 : p.beta; },
        .only = [](const Output& c) { return c.row >= c.problem.m / 16 * 16; }}},
      // hipBLASLt 2299
      {"stores-past-a-limit-dropped",
       "m=300,n=128,k=2,types=bf16,bf16,bf16,layout=nn",
       {.skips = [](const Output& c) { return 2 * (c.row * c.problem.n + c.col) >= 1 << 16; }}},
      // rocm-libraries 5706
      {"columns-past-the-grid-unwritten",
       "m=1,n=66000,k=1,layout=nn",
       {.skips = [](const Output& c) { return c.col >= 65536; }}},
      // PyTorch 25241
      {"batches-past-65535-unwritten",
       "batch=65536,m=1,n=1,k=1",
       {.misread = [](Problem& p) { p.batch = std::min<int64_t>(p.batch, 65535); }}},
      // PyTorch 196431
      {"batch-offset-wraps",
       "batch=129,m=8,n=8,k=1",
       {.load = [](const Input& x) { return x.view.value(x.batch % 128, x.line, x.k); }}},
      // IREE 19343
      {"one-of-four-partial-sums-kept",
       "m=64,n=16,k=64",
       {.misread = [](Problem& p) { p.k /= 4; }}},
      // mlir-aie 2793
      {"output-all-zero",
       "m=32,n=32,k=64,types=bf16",
       {.finish = [](const Output&, double) { return 0; }}},
      // hipBLASLt's first choice on gfx950
      {"writes-past-the-end-of-c",
       "m=32,n=47,k=32,types=bf16,bf16,bf16",
       {.launch =
            [](const Call& call) {
              call.compute();
              const MatrixView c(call.problem, Role::c, call.addresses);
              c.set_element(0, c.lines - 1, c.length, 0);
            }}},
  };
}

Kernels layout_faults() {
  return {
      // oneDNN 518
      {"two-products-saturate", "m=1,n=1,k=2,types=u8,i8", {.dot = saturating_pairs}},
      // oneDNN 1673
      {"alpha-lost-beside-beta",
       "m=1,n=20,k=30,alpha=0.7,beta=1",
       {.misread = [](Problem& p) { p.alpha = p.beta == 0.0 ? p.alpha : 1; }}},
      // torch-xpu-ops 1656
      {"base-rounded-down-to-64-bytes",
       "batch=2,m=16,n=32,k=64,types=f16,a_offset=997",
       {.load =
            [](const Input& x) {
              MatrixView aligned = x.view;
              aligned.data -= reinterpret_cast<uintptr_t>(aligned.data) % 64;
              return aligned.value(x.batch, x.line, x.k);
            }}},
      // mlir-aie 1090
      {"tile-offsets-wrong",
       "m=64,n=32,k=64,types=bf16",
       {.load =
            [](const Input& x) { return x.view.value(0, x.of_a ? x.line % 32 : x.line, x.k); }}},
      // Strided.jl 59
      {"inner-stride-taken-as-one",
       "m=12,n=10,k=20,a_col_stride=2,a_row_stride=40",
       {.misread = [](Problem& p) { p.a.col_stride = 1; }}},
      // BLIS.jl 1
      {"general-strides-give-zeros",
       "m=12,n=10,k=20,b_row_stride=3,b_col_stride=60",
       {.load =
            [](const Input& x) {
              return std::min(x.view.step, x.view.line_stride) > 1 ? 0 : x.value();
            }}},
      // Triton 7193
      {"scale-loads-unmasked",
       "m=16,n=16,k=64,types=mxfp4",
       {.load = [](const Input& x) { return x.value() + 0 * x.view.scale(0, x.line, x.k + 64); }}},
      // ThunderKittens 88
      {"row-scales-of-the-wrong-rows",
       "m=32,n=32,k=128,types=e4m3fn:row",
       {.load = [](const Input& x) { return x.element() * x.view.scale(0, x.line / 8 * 8, 0); }}},
      // TheRock 5314
      {"row-and-column-major-confused",
       "m=24,n=24,k=24,types=f16,layout=nn",
       {.misread =
            [](Problem& p) {
              std::swap(p.a.row_stride, p.a.col_stride);
              std::swap(p.b.row_stride, p.b.col_stride);
            }}},
  };
}

/// These are right in most launches.
Kernels faults_in_time() {
  const auto stale = [last = std::string(), stopped = false](const Call& call) mutable {
    stopped = stopped || std::exchange(last, inputs_of(call)) == inputs_of(call);
    if (!stopped) {
      call.compute();
    }
  };
  const auto memoised = [last = std::string(), answer = std::string()](const Call& call) mutable {
    if (std::exchange(last, inputs_of(call)) == inputs_of(call)) {
      std::memcpy(call.addresses[Slot::c], answer.data(), answer.size());
      return;
    }
    call.compute();
    answer = bytes_of(call, Role::c);
  };
  const auto racing = [](const Call& call) {
    call.compute();
    if (call.number % 3 == 2) {
      const MatrixView c(call.problem, Role::c, call.addresses);
      c.set_element(0, c.lines / 2, c.length / 2, c.element(0, c.lines / 2, c.length / 2) + 1.0);
    }
  };
  return {
      {"stops-computing-once-timed", "m=16,n=16,k=64", {.launch = stale}},
      {"keeps-answers-for-unchanged-inputs", "m=24,n=24,k=128", {.launch = memoised}},
      {"wrong-in-every-third-launch", "m=16,n=16,k=64", {.launch = racing}},
  };
}

}  // namespace

Kernels field_faults() {
  return joined({edge_faults(), layout_faults(), faults_in_time()});
}

}  // namespace gemmbench::selftest
