#include "backends/support/host_convolution/simd/gather_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine avx512_vnni_gathers[] = {
    make_gather_engine<I16>("avx512_vnni i16"),
    make_gather_engine<I8<false, false>>("avx512_vnni i8", 0),
    make_gather_engine<I8<false, true>>("avx512_vnni i8", 1),
    make_gather_engine<I8<true, false>>("avx512_vnni i8", 2),
    make_gather_engine<I8<true, true>>("avx512_vnni i8", 3),
    {},
};

}  // namespace gemmbench::host_gemm
