#include "backends/support/host_convolution/simd/gather_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine avx512_bf16_gathers[] = {
    make_gather_engine<Bf16>("avx512_bf16 bf16"),
    {},
};

}  // namespace gemmbench::host_gemm
