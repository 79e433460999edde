#include "harness/selftest/faults.h"

namespace gemmbench::selftest {
namespace {

/// Multiplies the products of k = 64 to 95.
Model weighing_a_k_tile(double weight) {
  return {
      .load = [=](const Input& x) { return x.value() * (x.of_a && x.k / 32 == 2 ? weight : 1); }};
}

Model one_off_where(const std::function<bool(const Output&)>& place) {
  return {.finish = [](const Output&, double x) { return x + 1; }, .only = place};
}

}  // namespace

Kernels pattern_faults() {
  constexpr auto f32 = "m=24,n=24,k=256";
  return {
      {"k-tile-left-out", f32, weighing_a_k_tile(0)},
      {"k-tile-added-twice", f32, weighing_a_k_tile(2)},
      {"one-scale-block-wrong", "m=24,n=24,k=256,types=mxfp8", weighing_a_k_tile(4)},
      {"alpha-applied-to-c",
       "m=20,n=12,k=48,alpha=2,beta=1",
       {.misread = [](Problem& p) { p.beta *= p.alpha; }}},
      {"middle-rows-wrong", f32, one_off_where([](const Output& c) { return c.row / 8 == 1; })},
      {"every-fourth-column-wrong", f32,
       one_off_where([](const Output& c) { return c.col % 4 == 1; })},
      {"diagonal-wrong", f32, one_off_where([](const Output& c) { return c.row == c.col; })},
      {"wrong-in-the-second-launch",
       "m=8,n=8,k=16",
       {.launch =
            [](const Call& call) {
              if (call.number != 1) {
                call.compute();
              }
            }}},
  };
}

}  // namespace gemmbench::selftest
