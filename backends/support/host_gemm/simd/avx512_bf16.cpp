#include "backends/support/host_gemm/simd/make_engine.h"
#include "backends/support/host_gemm/simd/scaled_sums.h"

namespace gemmbench::host_gemm {
namespace {

constexpr Decoder bf16_decoders[] = {scaled_sums::make_decoder<scaled_sums::Float8>(),
                                     make_decoder<Bf16, Float6ToBf16>(),
                                     scaled_sums::make_decoder<scaled_sums::Float4>(),
                                     make_decoder<Bf16, Float4ToBf16<Stored::float4_by_16>>()};

constexpr Engine bf16 = [] {
  Engine engine = make_engine<Bf16>("avx512_bf16 bf16");
  engine.decoders = bf16_decoders;
  engine.decoder_count = sizeof bf16_decoders / sizeof(Decoder);
  return engine;
}();

}  // namespace

const InstructionSet avx512_bf16_set = {.bf16 = &bf16};

}  // namespace gemmbench::host_gemm
