#include <algorithm>

#include "backends/rocm/emulator/lanewise.h"

namespace gemmbench::rocm::emulator {
namespace {

u32 u24(u32 x) {
  return x & 0xffffff;
}

u32 i24(u32 x) {
  return static_cast<i32>(x << 8) >> 8;
}

Carrying<u32> add(u32 x, u32 y, u32 carry) {
  return {x + y + carry, x + y < x || x + y + carry < carry};
}

Carrying<u32> subtract(u32 x, u32 y, u32 borrow) {
  return {x - y - borrow, x < y || x - y < borrow};
}

/// Selectors 0 to 7 are bytes of high:low; 8 to 11 spread the sign of a half; 12 is 0; others 255.
u32 permute(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
  for (int at = 0; at < 32; at += 8) {
    const u32 which = selectors >> at & 255;
    const u32 byte = ((which & 4) != 0 ? high : low) >> (which & 3) * 8;
    const u32 sign = 0 - (((which & 2) != 0 ? high : low) >> ((which & 1) * 16 + 15) & 1);
    result |= ((which < 8 ? byte : (which < 12 ? sign : (which == 12 ? 0 : 255))) & 255) << at;
  }
  return result;
}

/// Bit 4x + 2y + z of the table is the result for those bits of the sources.
u32 by_truth_table(u32 x, u32 y, u32 z, u32 table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row) {
    result |= (0 - (table >> row & 1)) & ((row & 4) != 0 ? x : ~x) & ((row & 2) != 0 ? y : ~y) &
              ((row & 1) != 0 ? z : ~z);
  }
  return result;
}

template <class T>
T median(T x, T y, T z) {
  return std::max(std::min(x, y), std::min(std::max(x, y), z));
}

VectorTable bit_operations() {
  return {
      {"v_mov_b32", op([](u32 x) { return x; })},
      {"v_mov_b64", op([](u64 x) { return x; })},
      {"v_cndmask_b32", op([](u32 x, u32 y, bool second) { return second ? y : x; })},
      {"v_not_b32", op([](u32 x) { return ~x; })},
      {"v_and_b32", op([](u32 x, u32 y) { return x & y; })},
      {"v_or_b32", op([](u32 x, u32 y) { return x | y; })},
      {"v_xor_b32", op([](u32 x, u32 y) { return x ^ y; })},
      {"v_xnor_b32", op([](u32 x, u32 y) { return ~(x ^ y); })},
      {"v_or3_b32", op([](u32 x, u32 y, u32 z) { return x | y | z; })},
      {"v_xor3_b32", op([](u32 x, u32 y, u32 z) { return x ^ y ^ z; })},
      {"v_and_or_b32", op([](u32 x, u32 y, u32 z) { return (x & y) | z; })},
      {"v_bitop3_b32",
       op([](u32 x, u32 y, u32 z, Setting t) { return by_truth_table(x, y, z, t.value); })},
      {"v_lshlrev_b32", op([](u32 n, u32 x) { return x << n % 32; })},
      {"v_lshrrev_b32", op([](u32 n, u32 x) { return x >> n % 32; })},
      {"v_ashrrev_i32", op([](u32 n, i32 x) { return x >> n % 32; })},
      {"v_lshlrev_b64", op([](u32 n, u64 x) { return x << n % 64; })},
      {"v_lshrrev_b64", op([](u32 n, u64 x) { return x >> n % 64; })},
      {"v_ashrrev_i64", op([](u32 n, i64 x) { return x >> n % 64; })},
      {"v_lshl_or_b32", op([](u32 x, u32 n, u32 y) { return x << n % 32 | y; })},
      {"v_bfe_u32", op([](u32 x, u32 first, u32 n) { return bit_field(x, first % 32, n % 32); })},
      {"v_bfe_i32", op([](i32 x, u32 first, u32 n) { return bit_field(x, first % 32, n % 32); })},
      {"v_bfi_b32", op([](u32 mask, u32 x, u32 y) { return (x & mask) | (y & ~mask); })},
      {"v_bfrev_b32", op([](u32 x) { return reverse_bits(x); })},
      {"v_ffbh_u32", op([](u32 x) { return x == 0 ? -1 : std::countl_zero(x); })},
      {"v_bcnt_u32_b32", op([](u32 x, u32 y) { return std::popcount(x) + y; })},
      {"v_perm_b32", op([](u32 x, u32 y, u32 which) { return permute(x, y, which); })},
      {"v_alignbit_b32",
       op([](u32 x, u32 y, u32 n) -> u32 { return (u64{x} << 32 | y) >> n % 32; })},
      {"v_alignbyte_b32",
       op([](u32 x, u32 y, u32 n) -> u32 { return (u64{x} << 32 | y) >> n % 4 * 8; })},
  };
}

VectorTable arithmetic() {
  return {
      {"v_add_u32", op([](u32 x, u32 y) { return x + y; })},
      {"v_sub_u32", op([](u32 x, u32 y) { return x - y; })},
      {"v_subrev_u32", op([](u32 x, u32 y) { return y - x; })},
      {"v_add_co_u32", op([](u32 x, u32 y) { return add(x, y, 0); })},
      {"v_sub_co_u32", op([](u32 x, u32 y) { return subtract(x, y, 0); })},
      {"v_subrev_co_u32", op([](u32 x, u32 y) { return subtract(y, x, 0); })},
      {"v_addc_co_u32", op([](u32 x, u32 y, bool carry) { return add(x, y, carry); })},
      {"v_subb_co_u32", op([](u32 x, u32 y, bool borrow) { return subtract(x, y, borrow); })},
      {"v_subbrev_co_u32", op([](u32 x, u32 y, bool borrow) { return subtract(y, x, borrow); })},
      {"v_add3_u32", op([](u32 x, u32 y, u32 z) { return x + y + z; })},
      {"v_xad_u32", op([](u32 x, u32 y, u32 z) { return (x ^ y) + z; })},
      {"v_add_lshl_u32", op([](u32 x, u32 y, u32 n) { return (x + y) << n % 32; })},
      {"v_lshl_add_u32", op([](u32 x, u32 n, u32 y) { return (x << n % 32) + y; })},
      {"v_lshl_add_u64", op([](u64 x, u32 n, u64 y) { return (x << n % 8) + y; })},
      {"v_mul_lo_u32", op([](u32 x, u32 y) { return x * y; })},
      {"v_mul_hi_u32", op([](u32 x, u32 y) -> u32 { return u64{x} * y >> 32; })},
      {"v_mul_hi_i32", op([](i32 x, i32 y) -> i32 { return i64{x} * y >> 32; })},
      {"v_mul_u32_u24", op([](u32 x, u32 y) { return u24(x) * u24(y); })},
      {"v_mul_i32_i24", op([](u32 x, u32 y) { return i24(x) * i24(y); })},
      {"v_mul_hi_u32_u24", op([](u32 x, u32 y) -> u32 { return u64{u24(x)} * u24(y) >> 32; })},
      {"v_mad_u32_u24", op([](u32 x, u32 y, u32 z) { return u24(x) * u24(y) + z; })},
      {"v_mad_i32_i24", op([](u32 x, u32 y, u32 z) { return i24(x) * i24(y) + z; })},
      {"v_mad_u64_u32",
       op([](u32 x, u32 y, u64 z) { return Carrying<u64>{u64{x} * y + z, u64{x} * y + z < z}; })},
      {"v_mad_i64_i32", op([](i32 x, i32 y, i64 z) {
         return Carrying<u64>{static_cast<u64>(i64{x} * y) + z, i64{x} * y < -z};
       })},
      {"v_min_u32", op([](u32 x, u32 y) { return std::min(x, y); })},
      {"v_min_i32", op([](i32 x, i32 y) { return std::min(x, y); })},
      {"v_max_u32", op([](u32 x, u32 y) { return std::max(x, y); })},
      {"v_max_i32", op([](i32 x, i32 y) { return std::max(x, y); })},
      {"v_min3_i32", op([](i32 x, i32 y, i32 z) { return std::min(std::min(x, y), z); })},
      {"v_min3_u32", op([](u32 x, u32 y, u32 z) { return std::min(std::min(x, y), z); })},
      {"v_max3_i32", op([](i32 x, i32 y, i32 z) { return std::max(std::max(x, y), z); })},
      {"v_med3_i32", op([](i32 x, i32 y, i32 z) { return median(x, y, z); })},
      {"v_cmp_u32", comparison<u32>()},
      {"v_cmp_i32", comparison<i32>()},
      {"v_cmp_u64", comparison<u64>()},
      {"v_cmp_i64", comparison<i64>()},
  };
}

VectorTable half_operations() {
  return {
      {"v_mov_b16", op([](u16 x) { return x; })},
      {"v_cndmask_b16", op([](u16 x, u16 y, bool second) { return second ? y : x; })},
      {"v_not_b16", op([](u16 x) -> u16 { return ~x; })},
      {"v_and_b16", op([](u16 x, u16 y) -> u16 { return x & y; })},
      {"v_or_b16", op([](u16 x, u16 y) -> u16 { return x | y; })},
      {"v_xor_b16", op([](u16 x, u16 y) -> u16 { return x ^ y; })},
      {"v_bitop3_b16",
       op([](u16 x, u16 y, u16 z, Setting t) -> u16 { return by_truth_table(x, y, z, t.value); })},
      {"v_lshlrev_b16", op([](u16 n, u16 x) -> u16 { return x << n % 16; })},
      {"v_lshrrev_b16", op([](u16 n, u16 x) -> u16 { return x >> n % 16; })},
      {"v_ashrrev_i16", op([](u16 n, i16 x) -> i16 { return x >> n % 16; })},
      {"v_add_u16", op([](u16 x, u16 y) -> u16 { return x + y; })},
      {"v_sub_u16", op([](u16 x, u16 y) -> u16 { return x - y; })},
      {"v_subrev_u16", op([](u16 x, u16 y) -> u16 { return y - x; })},
      {"v_mul_lo_u16", op([](u16 x, u16 y) -> u16 { return u32{x} * y; })},
      {"v_mad_u16", op([](u16 x, u16 y, u16 z) -> u16 { return u32{x} * y + z; })},
      {"v_mad_u32_u16", op([](u16 x, u16 y, u32 z) { return u32{x} * y + z; })},
      {"v_mad_i32_i16", op([](i16 x, i16 y, u32 z) { return x * y + z; })},
      {"v_pack_b32_f16", op([](u16 low, u16 high) { return low | u32{high} << 16; })},
      {"v_cvt_u32_u16", op([](u16 x) { return u32{x}; })},
      {"v_cvt_i32_i16", op([](i16 x) { return i32{x}; })},
      {"v_cmp_u16", comparison<u16>()},
      {"v_cmp_i16", comparison<i16>()},
  };
}

}  // namespace

VectorTable integer_operations() {
  VectorTable all;
  for (const VectorTable& part : {bit_operations(), arithmetic(), half_operations()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace gemmbench::rocm::emulator
