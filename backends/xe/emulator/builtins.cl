// The functions that Xe SPIR-V imports and the CPU runtime lacks. Linking these lets the very
// SPIR-V that is made for the GPU run unchanged.
//
// DPAS follows cl_intel_subgroup_matrix_multiply_accumulate. A lane holds one column of B and of
// the sums; each row of A is spread over the lanes in order, in words among 8 and in half-words
// among 16. Products are added one at a time in f32, which says nothing of how the GPU rounds.
#define OVERLOADED __attribute__((overloadable))

/// Word `index` of a row of A.
static uint OVERLOADED word_of(uint share, uint index) {
  return sub_group_broadcast(share, index);
}
static uint OVERLOADED word_of(ushort share, uint index) {
  return sub_group_broadcast((uint)share, 2 * index) |
         sub_group_broadcast((uint)share, 2 * index + 1) << 16;
}

static float2 bf16_pair(uint word) {
  return as_float2((uint2)(word << 16, word & 0xffff0000));
}

/// The runtime takes many times as long to build a kernel that uses its own half type.
static float2 f16_pair(uint word) {
  const uint2 halves = (uint2)(word << 16, word & 0xffff0000);
  const uint2 magnitude = (halves & 0x7fffffff) >> 3;
  const uint2 finite = as_uint2(as_float2(magnitude) * 0x1p112f);
  const uint2 bits = magnitude >= 0x0f800000 ? magnitude | 0x7f800000 : finite;
  return as_float2(bits | (halves & 0x80000000));
}

static float add_reals(float2 a, float2 b, float sum) {
  return fma(a.y, b.y, fma(a.x, b.x, sum));
}

static int4 i8_quad(uint word) {
  return convert_int4(as_char4(word));
}
static int4 u8_quad(uint word) {
  return convert_int4(as_uchar4(word));
}

static int add_integers(int4 a, int4 b, int sum) {
  const int4 products = a * b;
  return (uint)sum + (uint)(products.x + products.y + products.z + products.w);
}

#define ROWS(name, A, B, Sum, rows)                           \
  Sum##rows OVERLOADED name(A##rows a, B b, Sum##rows sums) { \
    for (int row = 0; row < rows; ++row) {                    \
      sums[row] = name(a[row], b, sums[row]);                 \
    }                                                         \
    return sums;                                              \
  }

#define LANES(name, A, Share, B, Sum, add, a_values, b_values)        \
  Sum OVERLOADED name(A a, B b, Sum sum) {                            \
    for (uint i = 0; i < 8; ++i) {                                    \
      sum = add(a_values(word_of((Share)a, i)), b_values(b[i]), sum); \
    }                                                                 \
    return sum;                                                       \
  }                                                                   \
  ROWS(name, A, B, Sum, 2)                                            \
  ROWS(name, A, B, Sum, 4)                                            \
  ROWS(name, A, B, Sum, 8)

#define DPAS(name, Word, Half, B, Sum, add, a_values, b_values)              \
  LANES(intel_sub_group_##name, Word, uint, B, Sum, add, a_values, b_values) \
  LANES(intel_sub_group_##name, Half, ushort, B, Sum, add, a_values, b_values)

DPAS(bf16_bf16_matrix_mad_k16, int, short, int8, float, add_reals, bf16_pair, bf16_pair)
DPAS(f16_f16_matrix_mad_k16, int, short, int8, float, add_reals, f16_pair, f16_pair)
DPAS(i8_i8_matrix_mad_k32, int, short, int8, int, add_integers, i8_quad, i8_quad)
DPAS(i8_u8_matrix_mad_k32, int, short, uint8, int, add_integers, i8_quad, u8_quad)
DPAS(u8_i8_matrix_mad_k32, uint, ushort, int8, int, add_integers, u8_quad, i8_quad)
DPAS(u8_u8_matrix_mad_k32, uint, ushort, uint8, int, add_integers, u8_quad, u8_quad)

void __builtin_IB_lsc_prefetch_global_uchar(const __global uchar* address, int offset, int caches) {}
void __builtin_IB_lsc_prefetch_global_uint(const __global uint* address, int offset, int caches) {}
