#include "backends/cuda/rated_peak.h"

#include <algorithm>
#include <array>

namespace gemmbench::cuda {
namespace {

/// Operations of one multiprocessor in a cycle. All but f32 are on tensor cores, which would round
/// it to tf32.
struct Rates {
  int capability;
  double f64, f32, half, fp8, i8;
};

// Other targets' rates differ from product to product. sm_80 multiplies fp8 only as 16-bit values.
constexpr auto rates_by_target = std::to_array<Rates>({
    {80, 128, 128, 2048, 2048, 4096},
    {90, 256, 256, 4096, 8192, 8192},
});

double rate_of(const Rates& rates, const Type& type) {
  const Format part = part_format(type.element);
  if (info(part).is_integer()) {
    return info(part).bits == 8 ? rates.i8 : 0;
  }
  if (part == Format::f64 || part == Format::f32) {
    return part == Format::f64 ? rates.f64 : rates.f32;
  }
  // Neither target has MX instructions, so block scales are applied in decoding to 16 bits.
  const bool is_native_fp8 =
      (part == Format::e4m3fn || part == Format::e5m2) && type.scaling != Scaling::block;
  return is_native_fp8 ? rates.fp8 : rates.half;
}

}  // namespace

Ceiling rated_peak(const Rating& rating, const Type& a, const Type& b) {
  constexpr double transfers_per_cycle = 2;
  const auto* rates = std::ranges::find(rates_by_target, rating.capability, &Rates::capability);
  const double per_cycle =
      rates == rates_by_target.end() ? 0 : std::min(rate_of(*rates, a), rate_of(*rates, b));
  return {per_cycle * rating.multiprocessors * rating.clock_hz,
          transfers_per_cycle * rating.memory_clock_hz * rating.memory_bus_bits / 8};
}

}  // namespace gemmbench::cuda
