#include <cmath>
#include <limits>

#include "backends/rocm/emulator/lanewise.h"
#include "harness/gemm/format.h"

namespace gemmbench::rocm::emulator {
namespace {

/// Kernels decode every narrow code through this, so it has no call and no branch.
float widened(u16 code) {
  const u32 magnitude = code & 0x7fffU;
  const u32 subnormal =
      std::bit_cast<u32>(static_cast<float>(static_cast<i32>(magnitude)) * 0x1p-24F);
  const u32 rebiased = (magnitude << 13) + ((magnitude < 0x7c00 ? 127 - 15 : 255 - 31) << 23);
  return std::bit_cast<float>((magnitude < 0x400 ? subnormal : rebiased) | (code & 0x8000U) << 16);
}

double from_f16(u16 code) {
  return widened(code);
}

u16 to_f16(double value) {
  return encode(Format::f16, value);
}

float flushed(float x) {
  return std::abs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
}

/// Toward zero; NaN gives 0, and what is out of range the nearest integer that is not.
template <class Integer>
Integer saturated(double x) {
  constexpr auto lowest = static_cast<double>(std::numeric_limits<Integer>::min());
  constexpr auto highest = static_cast<double>(std::numeric_limits<Integer>::max());
  return std::isnan(x) ? 0
                       : static_cast<Integer>(x < lowest ? lowest : (x > highest ? highest : x));
}

/// Bit 0 is a signalling NaN, 1 a quiet one, and 2 to 9 go from minus to plus infinity.
bool is_in_class(float x, u32 classes) {
  if (std::isnan(x)) {
    return (classes >> (std::bit_cast<u32>(x) >> 22 & 1) & 1) != 0;
  }
  const int rank = std::isinf(x) ? 3 : (std::isnormal(x) ? 2 : (x != 0 ? 1 : 0));
  return (classes >> (std::signbit(x) ? 5 - rank : 6 + rank) & 1) != 0;
}

template <int byte>
VectorOperation from_byte() {
  return op([](u32 x) { return static_cast<float>(static_cast<i32>(x >> 8 * byte & 255)); });
}

}  // namespace

VectorTable real_operations() {
  return {
      {"v_add_f32", op([](float x, float y) { return x + y; })},
      {"v_sub_f32", op([](float x, float y) { return x - y; })},
      {"v_subrev_f32", op([](float x, float y) { return y - x; })},
      {"v_mul_f32", op([](float x, float y) { return x * y; })},
      {"v_fma_f32", op([](float x, float y, float z) { return std::fma(x, y, z); })},
      // Rounds twice, and knows no subnormals.
      {"v_mad_f32", op([](float x, float y, float z) {
         return flushed(flushed(flushed(x) * flushed(y)) + flushed(z));
       })},
      {"v_min_f32", op([](float x, float y) { return std::fmin(x, y); })},
      {"v_max_f32", op([](float x, float y) { return std::fmax(x, y); })},
      {"v_rcp_f32", op([](float x) { return flushed(1 / flushed(x)); })},
      {"v_trunc_f32", op([](float x) { return std::trunc(x); })},
      {"v_floor_f32", op([](float x) { return std::floor(x); })},
      {"v_rndne_f32", op([](float x) { return std::nearbyint(x); })},
      {"v_ldexp_f32", op([](float x, i32 n) { return std::ldexp(x, n); })},
      {"v_add_f64", op([](double x, double y) { return x + y; })},
      {"v_mul_f64", op([](double x, double y) { return x * y; })},
      {"v_fma_f64", op([](double x, double y, double z) { return std::fma(x, y, z); })},
      {"v_add_f16", op([](u16 x, u16 y) { return to_f16(from_f16(x) + from_f16(y)); })},
      {"v_sub_f16", op([](u16 x, u16 y) { return to_f16(from_f16(x) - from_f16(y)); })},
      {"v_mul_f16", op([](u16 x, u16 y) { return to_f16(from_f16(x) * from_f16(y)); })},
      {"v_fma_f16",
       op([](u16 x, u16 y, u16 z) { return to_f16(from_f16(x) * from_f16(y) + from_f16(z)); })},
      {"v_cvt_f32_f16", op([](u16 x) { return widened(x); })},
      {"v_cvt_f16_f32", op([](float x) { return to_f16(x); })},
      {"v_cvt_pk_f16_f32", op([](float x, float y) { return to_f16(x) | u32{to_f16(y)} << 16; })},
      {"v_cvt_pk_bf16_f32", op([](float x, float y) -> u32 {
         return encode(Format::bf16, x) | encode(Format::bf16, y) << 16;
       })},
      {"v_cvt_f32_f64", op([](double x) { return static_cast<float>(x); })},
      {"v_cvt_f64_f32", op([](float x) { return static_cast<double>(x); })},
      {"v_cvt_f32_i32", op([](i32 x) { return static_cast<float>(x); })},
      {"v_cvt_f32_u32", op([](u32 x) { return static_cast<float>(x); })},
      {"v_cvt_f64_i32", op([](i32 x) { return static_cast<double>(x); })},
      {"v_cvt_f64_u32", op([](u32 x) { return static_cast<double>(x); })},
      {"v_cvt_i32_f32", op([](float x) { return saturated<i32>(x); })},
      {"v_cvt_u32_f32", op([](float x) { return saturated<u32>(x); })},
      {"v_cvt_i32_f64", op([](double x) { return saturated<i32>(x); })},
      {"v_cvt_u32_f64", op([](double x) { return saturated<u32>(x); })},
      {"v_cvt_f32_ubyte0", from_byte<0>()},
      {"v_cvt_f32_ubyte1", from_byte<1>()},
      {"v_cvt_f32_ubyte2", from_byte<2>()},
      {"v_cvt_f32_ubyte3", from_byte<3>()},
      {"v_cmp_f32", comparison<float>()},
      {"v_cmp_f64", comparison<double>()},
      {"v_cmp_class_f32", op([](float x, u32 classes) { return is_in_class(x, classes); })},
  };
}

}  // namespace gemmbench::rocm::emulator
