#include "backends/support/host_gemm/simd/make_engine.h"
#include "backends/support/host_gemm/simd/output.h"

namespace gemmbench::host_gemm {
namespace {

constexpr Engine f64 = make_engine<F64>("avx512 f64");
constexpr Engine f32 =
    make_engine<F32, F16ToF32, Bf16ToF32, Float8ToF32, Float4ToF32<Stored::float4>,
                Float4ToF32<Stored::float4_by_16>>("avx512 f32");
constexpr Engine i32 = make_engine<I32>("avx512 i32");
constexpr Engine i16 = make_engine<I16, ByteToI16<Stored::i8>, ByteToI16<Stored::u8>>("avx512 i16");

}  // namespace

const InstructionSet avx512_set = {
    .movers = &movers, .f64 = &f64, .f32 = &f32, .i32 = &i32, .i16 = &i16};

}  // namespace gemmbench::host_gemm
