#pragma once

#include "wave.h"

/// One step of one operand in LDS: `lines` rows of A or columns of B, each with `depth` codes along
/// K. With `scaled`, it also holds an e8m0 code for every 32 of them.
template <int its_format, int its_lines, int its_depth, bool its_scaled>
struct LdsTile {
  static constexpr int format = its_format;
  static constexpr int lines = its_lines;
  static constexpr int depth = its_depth;
  static constexpr bool scaled = its_scaled;
  static constexpr int bits = bits_of(format);
  /// Sixteen 6-bit codes take a whole chunk, to keep the accesses aligned.
  static constexpr int codes_per_chunk = bits == 6 ? 16 : 128 / bits;
  static constexpr int line_bytes = depth * 16 / codes_per_chunk;
  static constexpr int scales_per_line = scaled ? depth / 32 : 0;
  static constexpr int bytes = lines * (line_bytes + scales_per_line);
  static_assert(line_bytes >= 16 && (line_bytes & (line_bytes - 1)) == 0);

  u8* base;

  /// Permuting a line's 16-byte chunks spreads a column of them over all banks, with no padding.
  INLINE u8* address(u32 line, u32 k) const {
    const u32 swizzle = line / most(128 / line_bytes, 1) % least(line_bytes / 16, 8);
    return base + line * line_bytes + (k * 16 / codes_per_chunk ^ swizzle * 16);
  }

  /// The codes must lie within one chunk.
  template <int size>
  INLINE void write(u32 line, u32 k, const Bits<size>& codes) const {
    __builtin_memcpy(__builtin_assume_aligned(address(line, k), size == 12 ? 16 : size), &codes,
                     size);
  }

  template <int size>
  INLINE void read(u32 line, u32 k, u32* words) const {
    __builtin_memcpy(words, __builtin_assume_aligned(address(line, k), size == 12 ? 16 : size),
                     size);
  }

  /// Scales are stored line by line.
  INLINE u8* scales() const { return base + lines * line_bytes; }
};
