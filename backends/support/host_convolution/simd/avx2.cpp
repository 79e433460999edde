#include "backends/support/host_convolution/simd/lanewise_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine avx2_gathers[] = {
    make_lanewise_engine<F32>("avx2 f32"),
    make_lanewise_engine<I32>("avx2 i32"),
    make_gather_engine<I16>("avx2 i16"),
    {},
};

}  // namespace gemmbench::host_gemm
