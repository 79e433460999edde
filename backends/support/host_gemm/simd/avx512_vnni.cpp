#include "backends/support/host_gemm/simd/make_engine.h"
#include "backends/support/host_gemm/simd/scaled_e2m1.h"

namespace gemmbench::host_gemm {
namespace {

constexpr Engine i16 =
    make_engine<I16, ByteToI16<Stored::i8>, ByteToI16<Stored::u8>>("avx512_vnni i16");

template <bool SignedStrip, bool SignedPanel>
constexpr Engine i8 = make_engine<I8<SignedStrip, SignedPanel>>("avx512_vnni i8");

}  // namespace

const InstructionSet avx512_vnni_set = {
    .i16 = &i16,
    .i8 = {{&i8<false, false>, &i8<false, true>}, {&i8<true, false>, &i8<true, true>}},
    .scaled_e2m1 = &scaled_e2m1::engine};

}  // namespace gemmbench::host_gemm
