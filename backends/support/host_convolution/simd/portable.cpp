#include "backends/support/host_convolution/simd/lanewise_tile.h"

namespace gemmbench::host_gemm {

const GatherEngine portable_gathers[] = {
    make_lanewise_engine<F32>("portable f32"),
    make_lanewise_engine<I32>("portable i32"),
    {},
};

}  // namespace gemmbench::host_gemm
