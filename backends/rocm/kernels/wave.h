#pragma once

#include "elements.h"

// What the kernels need of the GPU, in clang's builtins: they compile without ROCm's headers.
#define INLINE __attribute__((device, always_inline)) inline
#define LDS __attribute__((shared, aligned(16)))

template <class T, int count>
using Vector = T __attribute__((ext_vector_type(count)));

#ifdef __GFX11__
constexpr int wave_size = 32;
#else
constexpr int wave_size = 64;
#endif

INLINE u32 thread_index() {
  return __builtin_amdgcn_workitem_id_x();
}

INLINE u32 lane_index() {
  return thread_index() % wave_size;
}

/// In a scalar register, and so is all that is computed from it.
INLINE u32 wave_index() {
  return __builtin_amdgcn_readfirstlane(thread_index() / wave_size);
}

/// Orders LDS only, so that loads from global memory stay in flight across it.
INLINE void workgroup_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

/// Lanes run in lock step, so this only stops the compiler from moving LDS accesses.
INLINE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

constexpr int least(int x, int y) {
  return x < y ? x : y;
}

constexpr int most(int x, int y) {
  return x > y ? x : y;
}

constexpr int bits_of(int format) {
  constexpr int bits[] = {64, 32, 16, 16, 64, 128, 32, 16, 8, 8, 8, 8, 8, 8, 4, 6, 6, 8};
  return bits[format];
}

constexpr int cell_bytes_of(int format) {
  return bits_of(format) == 6 ? 3 : most(bits_of(format) / 8, 1);
}

/// `bytes` of codes in registers, the first code in the lowest bits.
template <int bytes>
struct Bits {
  u32 words[(bytes + 3) / 4];

  /// Global loads need no alignment on these GPUs.
  static INLINE Bits load(const u8* from) {
    Bits bits = {};
    __builtin_memcpy(bits.words, from, bytes);
    return bits;
  }

  INLINE u32 field(int first_bit, int width) const {
    const int shift = first_bit % 32;
    u32 value = words[first_bit / 32] >> shift;
    if (shift + width > 32) {
      value |= words[first_bit / 32 + 1] << (32 - shift);
    }
    return width == 32 ? value : value & ((1U << width) - 1);
  }

  /// The field must still be zero.
  INLINE void set_field(int first_bit, int width, u32 value) {
    const int shift = first_bit % 32;
    words[first_bit / 32] |= value << shift;
    if (shift + width > 32) {
      words[first_bit / 32 + 1] |= value >> (32 - shift);
    }
  }

  template <class T>
  INLINE T as(int first_byte = 0) const {
    T value;
    __builtin_memcpy(&value, words + first_byte / 4, sizeof(T));
    return value;
  }
};
