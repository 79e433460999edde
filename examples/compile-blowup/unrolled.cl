// mxfp4 x mxfp4 as a tile compiler lowers it. Eight sub-groups share a block, each lane decodes its
// own elements into registers, and everything within a block is straight-line code. The result is
// right. But the decoder is copied once for each element, so the code grows with the block.

// `#pragma unroll` would not show it, since the compiler declines to unroll this much.
#define TIMES_1(F, i) F(i)
#define TIMES_2(F, i) TIMES_1(F, i) TIMES_1(F, i + 1)
#define TIMES_4(F, i) TIMES_2(F, i) TIMES_2(F, i + 2)
#define TIMES_8(F, i) TIMES_4(F, i) TIMES_4(F, i + 4)
#define TIMES_16(F, i) TIMES_8(F, i) TIMES_8(F, i + 8)
#define TIMES_32(F, i) TIMES_16(F, i) TIMES_16(F, i + 16)
#define TIMES_64(F, i) TIMES_32(F, i) TIMES_32(F, i + 32)
#define TIMES_128(F, i) TIMES_64(F, i) TIMES_64(F, i + 64)
#define TIMES_256(F, i) TIMES_128(F, i) TIMES_128(F, i + 128)
#define TIMES_512(F, i) TIMES_256(F, i) TIMES_256(F, i + 256)
#define TIMES(count, F) TIMES_##count(F, 0)
#define REPEAT(count, F) TIMES(count, F)

// One DPAS multiplies 8 rows by 16 columns, over 16 steps of K.
#define ROW_TILES (BM / 4 / 8)
#define COL_TILES (BN / 2 / 16)
#define STEPS (BK / 16)

/// An element as bf16, by the letter of the format's definition.
#define DECODE(x, line, at)                                                            \
  ({                                                                                   \
    const int index = (line) * k + (at);                                               \
    const int code = x[index / 2] >> (index % 2 * 4) & 15;                             \
    const int scale = x##_scales[index / 32];                                          \
    const float half_unit = 0.5f * (code & 1);                                         \
    const int exponent = code >> 1 & 3;                                                \
    const float size = exponent == 0 ? half_unit : ldexp(1 + half_unit, exponent - 1); \
    const uint bits = as_uint(ldexp(code & 8 ? -size : size, scale - 127));            \
    scale == 255 ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;                  \
  })

#define DECODE_A(i)        \
  rows[(i) / 8][(i) % 8] = \
      DECODE(a, row + (i) / 8 / STEPS * 8 + (i) % 8, at + (i) / 8 % STEPS * 16 + lane);
#define DECODE_B(i) \
  columns[(i) / 16][(i) % 16] = DECODE(b, col + (i) / BK * 16, at + (i) % BK);

#define TILE(i) ((i) % (ROW_TILES * COL_TILES))
#define STEP(i) ((i) / (ROW_TILES * COL_TILES))
#define MULTIPLY(i)                                         \
  sums[TILE(i)] = intel_sub_group_bf16_bf16_matrix_mad_k16( \
      rows[TILE(i) / COL_TILES * STEPS + STEP(i)],          \
      as_int8(columns[TILE(i) % COL_TILES * STEPS + STEP(i)]), sums[TILE(i)]);

#define STORE(i)                                                                      \
  c[(row + (i) / 8 / COL_TILES * 8 + (i) % 8) * n + col + (i) / 8 % COL_TILES * 16] = \
      sums[(i) / 8][(i) % 8];

__attribute__((intel_reqd_sub_group_size(16))) __attribute__((reqd_work_group_size(128, 1, 1)))
__kernel void unrolled(__global const uchar* a, __global const uchar* a_scales,
                       __global const uchar* b, __global const uchar* b_scales, __global float* c,
                       int n, int k) {
  const int lane = get_sub_group_local_id();
  const int row = get_group_id(0) * BM + get_sub_group_id() / 2 * (BM / 4);
  const int col = get_group_id(1) * BN + get_sub_group_id() % 2 * (BN / 2) + lane;
  float8 sums[ROW_TILES * COL_TILES] = {0};
  for (int at = 0; at < k; at += BK) {
    short8 rows[ROW_TILES * STEPS];
    short16 columns[COL_TILES * STEPS];
    REPEAT(A_ELEMENTS, DECODE_A)
    REPEAT(B_ELEMENTS, DECODE_B)
    REPEAT(PRODUCTS, MULTIPLY)
  }
  REPEAT(C_ELEMENTS, STORE)
}
