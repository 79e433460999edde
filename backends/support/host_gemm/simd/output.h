#pragma once

// From sums to elements of C.

#include "backends/support/host_gemm/simd/movers.h"

namespace gemmbench::host_gemm {
namespace {

/// Writes the first `count` lanes.
template <class Code>
[[gnu::always_inline]] inline void write_codes(Words codes, int64_t count, uint8_t* to,
                                               int64_t stride) {
  if (stride == sizeof(Code) && count >= lanes) {
    store(to, __builtin_convertvector(codes, Vector<Code>));
    return;
  }
  uint32_t each[lanes];
  store(each, codes);
  for (int64_t i = 0; i < smaller(count, lanes); ++i) {
    store(to + i * stride, static_cast<Code>(each[i]));
  }
}

struct SumsToStore {
  const uint32_t* data;
  int64_t stride;
  int64_t rows;
  int64_t cols;
};

/// `finish(sums, row, col, old)` gives a vector of codes. `old` points to the values that C had
/// there, if beta is not 0.
template <class Code, class Finish>
void store_as(const Output& output, SumsToStore sums, Finish finish) {
  const Output to = output;
  alignas(64) uint32_t old[max_run];
  for (int64_t row = 0; row < sums.rows; ++row, sums.data += sums.stride) {
    uint8_t* data = to.data + row * to.row_stride;
    if (to.beta != 0) {
      unpack_whole<Code>({.cell = data, .stride = to.col_stride}, sums.cols, old);
      decode(*to.encoding, sums.cols, old);
    }
    for (int64_t col = 0; col < sums.cols; col += lanes) {
      write_codes<Code>(finish(load<Words>(sums.data + col), row, col, old + col), sums.cols - col,
                        data + col * to.col_stride, to.col_stride);
    }
  }
}

inline void store_integers(const Output& output, const SumsToStore& sums) {
  store_as<uint32_t>(output, sums, [to = output](Words sum, int64_t, int64_t, const uint32_t* old) {
    const Words product = sum * to.integer_alpha;
    return to.beta == 0 ? product : product + load<Words>(old) * to.integer_beta;
  });
}

template <class Code, class Encode>
void store_floats(const Output& output, const SumsToStore& sums, Encode encode) {
  store_as<Code>(output, sums,
                 [to = output, encode](Words sum, int64_t row, int64_t col, const uint32_t* old) {
                   Floats product =
                       as<Floats>(sum) *
                       (to.row_scales == nullptr ? to.alpha : to.alpha * to.row_scales[row]);
                   if (to.col_scales != nullptr) {
                     product *= load<Floats>(to.col_scales + col);
                   }
                   return encode(to.beta == 0 ? product : product + load<Floats>(old) * to.beta);
                 });
}

/// What SmallFloat does, in a third of the steps, since bf16 has the exponents of f32.
inline Words round_to_bf16(Floats values) {
  const auto bits = as<Words>(values);
  const Words rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return as<Ints>(bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | 0x40 : rounded;
}

inline void store_rows(const Output& to, const uint32_t* data, int64_t stride, int64_t rows,
                       int64_t cols) {
  const SumsToStore sums = {data, stride, rows, cols};
  const Encoding& encoding = *to.encoding;
  const auto encode_small = [&] {
    return [format = SmallFloat(encoding)](Floats values) { return format.encode(values); };
  };
  if (!encoding.is_float) {
    store_integers(to, sums);
  } else if (encoding.bits == 32) {
    store_floats<uint32_t>(to, sums, [](Floats values) { return as<Words>(values); });
  } else if (encoding.bias == 127) {
    store_floats<uint16_t>(to, sums, [](Floats values) { return round_to_bf16(values); });
  } else if (encoding.bits == 16) {
    store_floats<uint16_t>(to, sums, encode_small());
  } else {
    store_floats<uint8_t>(to, sums, encode_small());
  }
}

constexpr Movers movers = {unpack, decode, scale, join, interleave, transpose<>, store_rows};

}  // namespace
}  // namespace gemmbench::host_gemm
