#include "backends/support/host_gemm/simd/make_engine.h"

namespace gemmbench::host_gemm {
namespace {

constexpr Engine bf16 = make_engine<Bf16, Float8ToBf16, Float6ToBf16, Float4ToBf16<Stored::float4>,
                                    Float4ToBf16<Stored::float4_by_16>>("avx512_bf16 bf16");

}  // namespace

const InstructionSet avx512_bf16_set = {.bf16 = &bf16};

}  // namespace gemmbench::host_gemm
