#pragma once

// Puts an Engine together from an arithmetic and the readers that feed it.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/arithmetic.h"
#include "backends/support/host_gemm/simd/decoding_tile.h"
#include "backends/support/host_gemm/simd/sweep.h"
#include "backends/support/host_gemm/simd/tile.h"

namespace gemmbench::host_gemm {
namespace {

template <class Math, int Group, int Vectors>
constexpr PanelShape shape = {Vectors * lanes / Group, Group, multiply_tile<Math, Group, Vectors>};

template <class Math>
constexpr PanelShape shapes[] = {
    shape<Math, lanes, 1>, shape<Math, lanes, 2>,
#if defined(__AVX512F__)
    shape<Math, 16, 4>,    shape<Math, 8, 4>,     shape<Math, 4, 3>, shape<Math, 4, 4>,
    shape<Math, 2, 3>,     shape<Math, 1, 2>,     shape<Math, 1, 3>, shape<Math, 1, 4>,
#elif defined(__AVX2__)
    shape<Math, 4, 2>,     shape<Math, 2, 2>,     shape<Math, 1, 2>,
#else
    shape<Math, 2, 2>,     shape<Math, 1, 2>,
#endif
};

/// A group holds whole numbers.
template <>
constexpr PanelShape shapes<F64>[] = {
    shape<F64, lanes, 1>, shape<F64, lanes, 2>,
#if defined(__AVX512F__)
    shape<F64, 16, 4>,    shape<F64, 8, 4>,     shape<F64, 4, 3>,
    shape<F64, 2, 2>,     shape<F64, 2, 3>,     shape<F64, 2, 4>,
#elif defined(__AVX2__)
    shape<F64, 4, 2>, shape<F64, 2, 2>,
#else
    shape<F64, 2, 2>,
#endif
};

template <class Math, class Strip>
constexpr Decoder make_decoder() {
  Decoder decoder{Strip::stored, Strip::table, decode_lines<Strip>, decode_lines<Strip>, {}};
  decoder.fused[0] = decode_and_multiply<Math, 1, Strip>;
  if constexpr (max_vectors == 4) {
    decoder.fused[1] = decode_and_multiply<Math, 2, Strip>;
    decoder.fused[2] = decode_and_multiply<Math, 4, Strip>;
  }
  return decoder;
}

/// One entry more than there are readers, because an array cannot be empty.
template <class Math, class... Readers>
constexpr Decoder decoders[sizeof...(Readers) + 1] = {make_decoder<Math, Readers>()...};

template <class Math>
double spin(int64_t rounds) {
  constexpr int chains = strip_lines * max_vectors;
  typename Math::Sum sums[chains] = {};
  Words strip{};
  Words panel{};
  for (int64_t round = 0; round < rounds; ++round) {
    make_opaque(strip);
#pragma GCC unroll 24
    for (auto& sum : sums) {
      make_opaque(panel);
      sum = Math::add_products(sum, strip, panel);
      make_opaque(sum);
    }
  }
  return 2.0 * rounds * chains * lanes * Math::per_word / lane_words<typename Math::Sum>;
}

template <class Math, class... Readers>
constexpr Engine make_engine(const char* name) {
  constexpr int sum_words = lane_words<typename Math::Sum>;
  Engine engine = {.name = name,
                   .word = Math::word,
                   .chunk_length = chunk_words * Math::per_word,
                   .chunk_size = chunk_words,
                   .strip_lines = strip_lines,
                   .sum_words = sum_words,
                   .offsets_strip = Math::offsets_strip,
                   .shapes = shapes<Math>,
                   .shape_count = sizeof shapes<Math> / sizeof(PanelShape),
                   .decoders = decoders<Math, Readers...>,
                   .decoder_count = sizeof...(Readers),
                   .spin = spin<Math>};
  if constexpr (sum_words == 1) {
    engine.sweep = sweep_rows<VectorPatch<Math>>;
  }
  return engine;
}

}  // namespace
}  // namespace gemmbench::host_gemm
