#pragma once

// From sums to elements of C.

#include "backends/support/host_gemm/simd/movers.h"

namespace gemmbench::host_gemm {
namespace {

template <class Code>
void write_codes(const uint32_t* codes, int64_t count, uint8_t* to, int64_t stride) {
  int64_t i = 0;
  for (; stride == sizeof(Code) && i + lanes <= count; i += lanes) {
    store(to + i * sizeof(Code), __builtin_convertvector(load<Words>(codes + i), Vector<Code>));
  }
  for (; i < count; ++i) {
    store(to + i * stride, static_cast<Code>(codes[i]));
  }
}

/// `old` holds the row's earlier values if beta is not 0.
inline void finish_integers(const Output& to, const uint32_t* sums, const uint32_t* old,
                            int64_t cols, uint32_t* codes) {
  for (int64_t i = 0; i < cols; i += lanes) {
    const Words product = load<Words>(sums + i) * to.integer_alpha;
    store(codes + i, to.beta == 0 ? product : product + load<Words>(old + i) * to.integer_beta);
  }
}

inline void finish_floats(const Output& to, int64_t row, const uint32_t* sums, const uint32_t* old,
                          int64_t cols, uint32_t* codes) {
  const float factor = to.row_scales == nullptr ? to.alpha : to.alpha * to.row_scales[row];
  for (int64_t i = 0; i < cols; i += lanes) {
    Floats product = load<Floats>(sums + i) * factor;
    if (to.col_scales != nullptr) {
      product *= load<Floats>(to.col_scales + i);
    }
    store(codes + i, to.beta == 0 ? product : product + load<Floats>(old + i) * to.beta);
  }
  if (to.encoding->bits < 32) {
    transform(cols, codes, [format = SmallFloat(*to.encoding)](Words values) {
      return format.encode(as<Floats>(values));
    });
  }
}

inline void store_rows(const Output& output, const uint32_t* sums, int64_t stride, int64_t rows,
                       int64_t cols) {
  const Output to = output;
  const Encoding& encoding = *to.encoding;
  const auto write = encoding.bits == 32
                         ? write_codes<uint32_t>
                         : (encoding.bits == 16 ? write_codes<uint16_t> : write_codes<uint8_t>);
  alignas(64) uint32_t codes[max_run];
  for (int64_t row = 0; row < rows; ++row, sums += stride) {
    uint8_t* data = to.data + row * to.row_stride;
    if (to.takes_sums_as_they_are) {
      write(sums, cols, data, to.col_stride);
      continue;
    }
    if (to.beta != 0) {
      unpack({.cell = data, .stride = to.col_stride}, encoding.bits, cols, codes);
      decode(encoding, cols, codes);
    }
    if (encoding.is_float) {
      finish_floats(to, row, sums, codes, cols, codes);
    } else {
      finish_integers(to, sums, codes, cols, codes);
    }
    write(codes, cols, data, to.col_stride);
  }
}

constexpr Movers movers = {unpack,     decode,      scale,    join,
                           interleave, transpose<>, subtract, store_rows};

}  // namespace
}  // namespace gemmbench::host_gemm
