#include "backends/support/host_convolution/simd/gather_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine avx512_vnni_gathers[] = {
    make_gather_engine<I16>("avx512_vnni i16"),
    {},
};

}  // namespace gemmbench::host_gemm
