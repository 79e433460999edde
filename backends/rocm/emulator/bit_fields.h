#pragma once

#include <cstdint>
#include <type_traits>

// What the scalar and the vector unit both compute.
namespace gemmbench::rocm::emulator {

using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

/// `width` bits of x from `first` on, sign-extended if T has a sign.
template <class T>
T bit_field(T x, u32 first, u32 width) {
  constexpr u32 bits = 8 * sizeof(T);
  const u32 spare = width < bits ? bits - width : 0;
  const auto raised =
      static_cast<T>(static_cast<std::make_unsigned_t<T>>(x >> first) << spare % bits);
  return width == 0 ? 0 : raised >> spare % bits;
}

inline u32 reverse_bits(u32 x) {
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
  return __builtin_bswap32(x);
}

/// A comparison holds if its bit for the operands' relation is set.
enum Relation : u32 { less = 1, equal = 2, greater = 4, unordered = 8 };

template <class T>
u32 relation_of(T x, T y) {
  return x < y ? less : (x == y ? equal : (x > y ? greater : unordered));
}

}  // namespace gemmbench::rocm::emulator
