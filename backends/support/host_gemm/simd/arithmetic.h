#pragma once

// The multiply-adds that engines are made of. Each adds to every lane of a sum the products of the
// elements in one word of the strip and one word of the panel.
//
// The dot-product instructions are written as assembly because g++ 12 copies the sum to another
// register and back around their intrinsics.

#include "backends/support/host_gemm/engine.h"
#include "backends/support/host_gemm/simd/vector.h"

namespace gemmbench::host_gemm {
namespace {

template <Word Kind, class SumVector, int PerWord>
struct Arithmetic {
  using Sum = SumVector;
  static constexpr Word word = Kind;
  static constexpr int per_word = PerWord;
  static constexpr bool offsets_strip = false;
};

struct F64 : Arithmetic<Word::half_f64, Vector<double, lanes / 2>, 1> {
  static Sum add_products(Sum sum, Words strip, Words panel) {
    return sum + as<Sum>(strip) * as<Sum>(panel);
  }
};

struct F32 : Arithmetic<Word::f32, Floats, 1> {
  static Sum add_products(Sum sum, Words strip, Words panel) {
    return sum + as<Floats>(strip) * as<Floats>(panel);
  }
};

struct I32 : Arithmetic<Word::i32, Words, 1> {
  static Sum add_products(Sum sum, Words strip, Words panel) { return sum + strip * panel; }
};

#ifdef __AVX2__
struct I16 : Arithmetic<Word::i16, Words, 2> {
  static Sum add_products(Sum sum, Words strip, Words panel) {
#if defined(__AVX512VNNI__)
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(strip), "v"(panel));
#else
    Words products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"(sum), "=&v"(products)
        : "v"(strip), "v"(panel));
#endif
    return sum;
  }
};
#endif

#ifdef __AVX512VNNI__
/// vpdpbusd multiplies unsigned bytes by signed ones. Where both operands are of one kind, flipping
/// the top bit of the strip's bytes makes them the other, and moves them by 128.
template <bool SignedStrip, bool SignedPanel>
struct I8 : Arithmetic<Word::i8, Words, 4> {
  static constexpr bool offsets_strip = SignedStrip == SignedPanel;

  static Sum add_products(Sum sum, Words strip, Words panel) {
    if constexpr (offsets_strip) {
      strip ^= 0x80808080;
    }
    asm("vpdpbusd %2, %1, %0"
        : "+v"(sum)
        : "v"(SignedPanel ? strip : panel), "v"(SignedPanel ? panel : strip));
    return sum;
  }
};
#endif

#ifdef __AVX512BF16__
struct Bf16 : Arithmetic<Word::bf16, Floats, 2> {
  static Sum add_products(Sum sum, Words strip, Words panel) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(strip), "v"(panel));
    return sum;
  }
};
#endif

}  // namespace
}  // namespace gemmbench::host_gemm
