// One matrix instruction: 64 x 16 from registers, times 16 x BM from shared memory.
#pragma once

#include "elements.h"

// clang-format off
#define SUMS_8(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SUMS_16(i) SUMS_8(i), SUMS_8((i) + 4)
#define SUMS_32(i) SUMS_16(i), SUMS_16((i) + 8)
#define SUMS_64(i) SUMS_32(i), SUMS_32((i) + 16)
#define SUMS_128(i) SUMS_64(i), SUMS_64((i) + 32)

#define OUTPUTS_8 "%0, %1, %2, %3"
#define OUTPUTS_16 OUTPUTS_8 ", %4, %5, %6, %7"
#define OUTPUTS_32 OUTPUTS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define OUTPUTS_64 OUTPUTS_32 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define OUTPUTS_128 OUTPUTS_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

#define INPUTS_8 "{%4, %5, %6, %7}, %8"
#define INPUTS_16 "{%8, %9, %10, %11}, %12"
#define INPUTS_32 "{%16, %17, %18, %19}, %20"
#define INPUTS_64 "{%32, %33, %34, %35}, %36"
#define INPUTS_128 "{%64, %65, %66, %67}, %68"

#if MMA_FORMAT == F16
#define INPUT_TYPES "f16.f16"
#else
#define INPUT_TYPES "bf16.bf16"
#endif

#define WGMMA_OF_WIDTH(n, first) \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." INPUT_TYPES \
               " {" OUTPUTS_##n "}, " INPUTS_##n ", 1, 1, 1, 0;" \
               : SUMS_##n(first) \
               : "r"(fragment[0]), "r"(fragment[1]), "r"(fragment[2]), "r"(fragment[3]), \
                 "l"(descriptor))
#define WGMMA(n, first) WGMMA_OF_WIDTH(n, first)
// clang-format on

/// `tile` is in rows of 128 bytes along K, with the 128-byte swizzle.
FUNCTION void wgmma(float (&sums)[BM / 2], const u32 (&fragment)[4], u32 tile_over_16) {
  constexpr u64 swizzle_128 = 1ull << 62;
  constexpr u64 eight_rows = (1024ull / 16) << 32;
  u64 descriptor = swizzle_128 | eight_rows | tile_over_16;
#if BM == 256
  // The compiler wants each instruction to fit the registers that a thread starts with.
  WGMMA(128, 0);
  descriptor += 128 * 128 / 16;
  WGMMA(128, 64);
#else
  WGMMA(BM, 0);
#endif
}
