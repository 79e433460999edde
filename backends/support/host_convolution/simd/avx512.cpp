#include "backends/support/host_convolution/simd/lanewise_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine avx512_gathers[] = {
    make_lanewise_engine<F32>("avx512 f32"),
    make_lanewise_engine<I32>("avx512 i32"),
    make_gather_engine<I16>("avx512 i16"),
    {},
};

}  // namespace gemmbench::host_gemm
