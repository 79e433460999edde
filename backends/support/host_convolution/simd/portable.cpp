#include "backends/support/host_convolution/simd/gather_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine portable_gathers[] = {
    make_gather_engine<F32>("portable f32"),
    make_gather_engine<I32>("portable i32"),
    {},
};

}  // namespace gemmbench::host_gemm
