#pragma once

// Vectors of the widest kind that the including file is compiled for.
//
// Everything in this folder has internal linkage and calls no inline function of the standard
// library, so that no code for one instruction set can stand in for another's at link time.

#include <cstdint>
#include <cstring>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backends/support/unaligned.h"

namespace gemmbench::host_gemm {
namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX2__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif

template <class Element, int Count>
struct VectorOf {
  // g++ ignores the attribute on an alias of a dependent type.
  typedef Element Type __attribute__((vector_size(Count * sizeof(Element))));
};
template <class Element, int Count = lanes>
using Vector = typename VectorOf<Element, Count>::Type;

using Words = Vector<uint32_t>;
using Ints = Vector<int32_t>;
using Floats = Vector<float>;

/// The first `bytes` bytes of a vector, and then zeros.
inline Words load_first(const void* from, int64_t bytes) {
#ifdef __AVX512F__
  return __builtin_bit_cast(Words, _mm512_maskz_loadu_epi8((uint64_t{1} << bytes) - 1, from));
#else
  Words words{};
  std::memcpy(&words, from, bytes);
  return words;
#endif
}

template <class To, class From>
To as(From value) {
  return __builtin_bit_cast(To, value);
}

inline int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/// Fills a vector with copies of `Group` words.
template <int Group>
Words broadcast(const void* from) {
  if constexpr (Group == lanes) {
    return load<Words>(from);
  } else if constexpr (Group == 1) {
    return Words{} + load<uint32_t>(from);
  } else if constexpr (Group == 2) {
    return as<Words>(Vector<uint64_t, lanes / 2>{} + load<uint64_t>(from));
  } else {
#if defined(__AVX512F__)
    return as<Words>(Group == 4 ? _mm512_broadcast_i32x4(load<__m128i>(from))
                                : _mm512_broadcast_i64x4(load<__m256i>(from)));
#elif defined(__AVX2__)
    return as<Words>(_mm256_broadcastsi128_si256(load<__m128i>(from)));
#endif
  }
}

/// A vector's worth of unsigned numbers, one to a word.
template <class Narrow>
Words widen(const void* from) {
  if constexpr (sizeof(Narrow) == 4) {
    return load<Words>(from);
  }
#if defined(__AVX512F__)
  return as<Words>(sizeof(Narrow) == 1 ? _mm512_cvtepu8_epi32(load<__m128i>(from))
                                       : _mm512_cvtepu16_epi32(load<__m256i>(from)));
#elif defined(__AVX2__)
  return as<Words>(sizeof(Narrow) == 1
                       ? _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<int64_t>(from)))
                       : _mm256_cvtepu16_epi32(load<__m128i>(from)));
#else
  return __builtin_convertvector(load<Vector<Narrow>>(from), Words);
#endif
}

/// The words in a lane of a vector.
template <class Value>
constexpr int lane_words = sizeof(Value{}[0]) / 4;

/// Lane i of the result is lane `Pick::at(i)` of `a` followed by `b`.
template <class Pick, class Value, int... Lane>
Value shuffle(Value a, Value b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Pick::at(Lane)...);
}
template <class Pick, class Value>
Value shuffle(Value a, Value b) {
  return shuffle<Pick>(a, b, std::make_integer_sequence<int, lanes / lane_words<Value>>{});
}

template <int First>
struct EveryOther {
  static constexpr int at(int lane) { return 2 * lane + First; }
};

/// Takes `Group` lanes from each of two vectors in turn.
template <int Half, int Group = 1>
struct Zip {
  static constexpr int at(int lane) {
    const int item = lane / Group;
    return Half * lanes / 2 + item / 2 * Group + lane % Group + item % 2 * lanes;
  }
};

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
template <class Value>
Value add_pairs(Value a, Value b) {
  return shuffle<EveryOther<0>>(a, b) + shuffle<EveryOther<1>>(a, b);
}

/// Each row is `Side` items of one or more words.
template <int Side>
[[gnu::always_inline]] inline void transpose_square(Words (&rows)[Side]) {
#pragma GCC unroll 4
  for (int round = 1; round < Side; round *= 2) {
    Words zipped[Side];
#pragma GCC unroll 8
    for (int i = 0; i < Side / 2; ++i) {
      zipped[2 * i] = shuffle<Zip<0, lanes / Side>>(rows[i], rows[i + Side / 2]);
      zipped[2 * i + 1] = shuffle<Zip<1, lanes / Side>>(rows[i], rows[i + Side / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Side; ++i) {
      rows[i] = zipped[i];
    }
  }
}

/// Hides a value from the optimiser, at no cost where it can stay in a register.
template <class Value>
void make_opaque(Value& value) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(value));
#elif defined(__aarch64__)
  asm volatile("" : "+w"(value));
#else
  asm volatile("" : "+m"(value));
#endif
}

}  // namespace
}  // namespace gemmbench::host_gemm
