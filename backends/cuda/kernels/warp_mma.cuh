// One warp's matrix instruction for each MMA_FORMAT, and the copies that feed it.
#pragma once

#include "elements.h"
#include "hopper.cuh"

#if MMA_FORMAT == I8
typedef int Sum;
#define MMA_SHAPE "m16n8k32.row.col.s32.s8.s8.s32"
#define MMA_SUM "+r"
#elif MMA_FORMAT == F16
typedef float Sum;
#define MMA_SHAPE "m16n8k16.row.col.f32.f16.f16.f32"
#define MMA_SUM "+f"
#else
typedef float Sum;
#define MMA_SHAPE "m16n8k16.row.col.f32.bf16.bf16.f32"
#define MMA_SUM "+f"
#endif

/// 16 rows by 8 columns, over 32 bytes of K. Lane 4g + t holds rows g and g + 8 of columns 2t and
/// 2t + 1, row by row.
FUNCTION void warp_mma(Sum (&sums)[4], const u32* left, const u32* right) {
  asm("mma.sync.aligned." MMA_SHAPE
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : MMA_SUM(sums[0]), MMA_SUM(sums[1]), MMA_SUM(sums[2]), MMA_SUM(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
}

FUNCTION void load_transposed_matrices(u32* words, u32 address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(address));
}

/// Like copy_async<16>, but by way of L1, for what the block will soon read again.
FUNCTION void copy_async_cached(u32 to, const void* from, int present) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(present));
}
