#include "backends/support/host_gemm/simd/make_engine.h"
#include "backends/support/host_gemm/simd/output.h"

namespace gemmbench::host_gemm {
namespace {

constexpr Engine f64 = make_engine<F64>("portable f64");
constexpr Engine f32 = make_engine<F32, Bf16ToF32>("portable f32");
constexpr Engine i32 = make_engine<I32>("portable i32");

}  // namespace

const InstructionSet portable_set = {.movers = &movers, .f64 = &f64, .f32 = &f32, .i32 = &i32};

}  // namespace gemmbench::host_gemm
