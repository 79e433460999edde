#pragma once

#include "wave.h"

// The matrix instructions of each target behind one interface. A core multiplies a `side` x `depth`
// piece of A by a `depth` x `side` piece of B, each a Fragment read from an LdsTile.

template <bool first, class First, class Second>
struct Either {
  using Type = First;
};
template <class First, class Second>
struct Either<false, First, Second> {
  using Type = Second;
};

template <int format>
using SumOf =
    typename Either<format == I8, int, typename Either<format == F64, double, float>::Type>::Type;

#ifdef __GFX11__

/// WMMA. Both halves of the wave hold the same 16 lines.
template <int a_format, int b_format, int its_side, int tile_depth>
struct MatrixCore {
  static_assert(its_side == 16 && a_format == b_format);
  static constexpr int side = 16;
  static constexpr int depth = 16;
  static constexpr bool takes_scales = false;
  static constexpr int sums_per_lane = 8;
  using Sum = SumOf<a_format>;
  using Sums = Vector<Sum, sums_per_lane>;
  using Fragment = Bits<2 * bits_of(a_format)>;

  static INLINE u32 row_of(int sum) { return 2 * sum + lane_index() / 16; }

  template <class Tile>
  static INLINE Fragment read(Tile tile, u32 line, int k) {
    Fragment fragment;
#pragma unroll
    for (int chunk = 0; chunk < depth / Tile::codes_per_chunk; ++chunk) {
      tile.template read<16>(line, k + chunk * Tile::codes_per_chunk, fragment.words + 4 * chunk);
    }
    return fragment;
  }

  static INLINE Sums multiply(const Fragment& a, const Fragment& b, Sums sums) {
    if constexpr (a_format == F16) {
      using Codes = Vector<_Float16, 16>;
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a.template as<Codes>(),
                                                        b.template as<Codes>(), sums);
    } else if constexpr (a_format == BF16) {
      using Codes = Vector<short, 16>;
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a.template as<Codes>(),
                                                         b.template as<Codes>(), sums);
    } else {
      using Codes = Vector<int, 4>;
      return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a.template as<Codes>(), true,
                                                        b.template as<Codes>(), sums, false);
    }
  }
};

#else

/// Where every MFMA leaves its sums. A lane holds one column.
template <int format, int its_side>
struct MfmaSums {
  static_assert(its_side == 16 || its_side == 32);
  static constexpr int side = its_side;
  static constexpr int groups = wave_size / side;
  static constexpr int sums_per_lane = side / groups;
  using Sum = SumOf<format>;
  using Sums = Vector<Sum, sums_per_lane>;

  static INLINE u32 group() { return lane_index() / side; }

  static INLINE u32 row_of(int sum) {
    return format == F64 ? 4 * sum + group() : sum / 4 * 8 + 4 * group() + sum % 4;
  }
};

/// Issues `narrow` for 16 x 16 tiles or `wide` for 32 x 32, on each `Codes` of the fragments.
#define MFMA(Codes, narrow, wide)                                       \
  _Pragma("unroll") for (int at = 0; at < bytes; at += sizeof(Codes)) { \
    const auto x = a.template as<Codes>(at);                            \
    const auto y = b.template as<Codes>(at);                            \
    if constexpr (side == 16) {                                         \
      sums = __builtin_amdgcn_mfma_##narrow(x, y, sums, 0, 0, 0);       \
    } else {                                                            \
      sums = __builtin_amdgcn_mfma_##wide(x, y, sums, 0, 0, 0);         \
    }                                                                   \
  }

/// A lane reads up to 16 bytes of its line at once and feeds several instructions from them. That
/// permutes K, but alike for A and B.
template <int a_format, int b_format, int side, int tile_depth>
struct PlainMfma : MfmaSums<a_format, side> {
  using Base = MfmaSums<a_format, side>;
  using typename Base::Sums;
  static constexpr int lane_depth = least(128 / bits_of(a_format), tile_depth / Base::groups);
  static constexpr int depth = lane_depth * Base::groups;
  static constexpr int bytes = lane_depth * bits_of(a_format) / 8;
  static constexpr bool takes_scales = false;
  using Fragment = Bits<bytes>;
  using F16x4 = Vector<_Float16, 4>;
  using F16x8 = Vector<_Float16, 8>;
  using Bf16x2 = Vector<short, 2>;
  using Bf16x4 = Vector<short, 4>;
  using Bf16x8 = Vector<__bf16, 8>;
  using I8x16 = Vector<int, 4>;

  template <class Tile>
  static INLINE Fragment read(Tile tile, u32 line, int k) {
    Fragment fragment;
    tile.template read<bytes>(line, k + Base::group() * lane_depth, fragment.words);
    return fragment;
  }

  static INLINE Sums multiply(const Fragment& a, const Fragment& b, Sums sums) {
    if constexpr (a_format == F64) {
      MFMA(double, f64_16x16x4f64, f64_16x16x4f64)
    } else if constexpr (a_format == F32) {
      MFMA(float, f32_16x16x4f32, f32_32x32x2f32)
#ifdef __gfx950__
    } else if constexpr (a_format == F16 && bytes == 16) {
      MFMA(F16x8, f32_16x16x32_f16, f32_32x32x16_f16)
    } else if constexpr (a_format == BF16 && bytes == 16) {
      MFMA(Bf16x8, f32_16x16x32_bf16, f32_32x32x16_bf16)
    } else if constexpr (a_format == I8 && bytes == 16) {
      MFMA(I8x16, i32_16x16x64_i8, i32_32x32x32_i8)
#endif
    } else if constexpr (a_format == F16) {
      static_assert(bytes >= 8);
      MFMA(F16x4, f32_16x16x16f16, f32_32x32x8f16)
    } else if constexpr (a_format == BF16) {
#ifdef __gfx908__
      MFMA(Bf16x2, f32_16x16x8bf16, f32_32x32x4bf16)
#else
      static_assert(bytes >= 8);
      MFMA(Bf16x4, f32_16x16x16bf16_1k, f32_32x32x8bf16_1k)
#endif
    } else {
      sums = multiply_bytes(a, b, sums);
    }
    return sums;
  }

 private:
  static INLINE Sums multiply_bytes(const Fragment& a, const Fragment& b, Sums sums) {
#if defined(__gfx908__) || defined(__gfx90a__)
    MFMA(int, i32_16x16x16i8, i32_32x32x8i8)
#else
    static_assert(bytes >= 8);
    if constexpr (a_format == I8) {
      MFMA(long, i32_16x16x32_i8, i32_32x32x16_i8)
    } else if constexpr (a_format == E4M3FNUZ && b_format == E4M3FNUZ) {
      MFMA(long, f32_16x16x32_fp8_fp8, f32_32x32x16_fp8_fp8)
    } else if constexpr (a_format == E4M3FNUZ) {
      MFMA(long, f32_16x16x32_fp8_bf8, f32_32x32x16_fp8_bf8)
    } else if constexpr (b_format == E4M3FNUZ) {
      MFMA(long, f32_16x16x32_bf8_fp8, f32_32x32x16_bf8_fp8)
    } else {
      MFMA(long, f32_16x16x32_bf8_bf8, f32_32x32x16_bf8_bf8)
    }
#endif
    return sums;
  }
};

#undef MFMA

/// The scaled instruction's number for an OCP format, or -1.
constexpr int scaled_selector(int format) {
  constexpr int formats[] = {E4M3FN, E5M2, E2M3, E3M2, E2M1};
  int selector = 4;
  while (selector >= 0 && formats[selector] != format) {
    --selector;
  }
  return selector;
}

template <int a_format, int b_format, int side>
struct ScaledMfma;

#ifdef __gfx950__
/// Any two OCP formats of 8, 6 or 4 bits, with an e8m0 scale for every 32 codes.
template <int a_format, int b_format, int side>
struct ScaledMfma : MfmaSums<a_format, side> {
  using Base = MfmaSums<a_format, side>;
  using typename Base::Sums;
  static constexpr int depth = 32 * Base::groups;
  static constexpr bool takes_scales = true;

  struct Fragment {
    Bits<32> codes;
    u32 scale;
  };

  template <class Tile>
  static INLINE Fragment read(Tile tile, u32 line, int k) {
    Fragment fragment = {};
    u32* words = fragment.codes.words;
    const u32 block = k / 32 + Base::group();
    if constexpr (Tile::bits == 8) {
      // Not the block that the lane's scale is for: 16 codes from each half of the depth.
      tile.template read<16>(line, k + 16 * Base::group(), words);
      tile.template read<16>(line, k + 16 * Base::group() + depth / 2, words + 4);
    } else if constexpr (Tile::bits == 6) {
      tile.template read<12>(line, 32 * block, words);
      tile.template read<12>(line, 32 * block + 16, words + 3);
    } else {
      tile.template read<16>(line, 32 * block, words);
    }
    fragment.scale = tile.scales()[line * Tile::scales_per_line + block];
    return fragment;
  }

  static INLINE Sums multiply(const Fragment& a, const Fragment& b, Sums sums) {
    constexpr int a_selector = scaled_selector(a_format);
    constexpr int b_selector = scaled_selector(b_format);
    const auto x = a.codes.template as<Vector<int, 8> >();
    const auto y = b.codes.template as<Vector<int, 8> >();
    if constexpr (side == 16) {
      return __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(x, y, sums, a_selector, b_selector, 0,
                                                              a.scale, 0, b.scale);
    } else {
      return __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(x, y, sums, a_selector, b_selector, 0,
                                                             a.scale, 0, b.scale);
    }
  }
};
#endif

template <int a_format, int b_format, int side, int tile_depth>
using MatrixCore =
    typename Either<scaled_selector(a_format) >= 0, ScaledMfma<a_format, b_format, side>,
                    PlainMfma<a_format, b_format, side, tile_depth> >::Type;

#endif
