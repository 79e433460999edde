#pragma once

#include "decoding.h"
#include "lds_tile.h"

/// What is compiled in about how an operand is stored.
struct Storage {
  int format;
  bool pack_k;       ///< narrow codes share a cell with their neighbours along K
  int scale_format;  ///< of the block scales, if a launch has any
  int scale_block;   ///< 0 if none can have them
  /// 0: K is contiguous and a multiple of 16 bytes. Otherwise each load takes this many cells of
  /// neighbouring lines; 1 fits any strides.
  int run;
};

/// One batch of A or B, as lines along K. Strides count cells.
struct Lines {
  const u8* data;
  const u8* scales;  ///< null without block scales
  u32 count;
  u32 line_stride;
  u32 step;
};

/// A loader for BlockProduct. The tile is cut into pieces that the threads share out. A piece is
/// kept as it was loaded until `commit`, which transposes it and, where the tile is in bf16 and the
/// operand is not, decodes and scales it. Lines past the last repeat it: their sums are not stored.
template <Storage storage, class Tile, int threads>
class StridedLoader {
 public:
  INLINE StridedLoader(const Lines& source, u32 first_line, int k_size)
      : data_(source.data + u64(first_line / lines_per_cell) * source.line_stride * cell_bytes),
        scales_per_line_((k_size + scale_block - 1) / scale_block),
        has_scales_(source.scales != nullptr),
        scales_(has_scales_ ? source.scales + u64(first_line) * scales_per_line_ : data_),
        lines_(source.count - first_line),
        line_bytes_(storage.run > 1 ? cell_bytes : source.line_stride * cell_bytes),
        step_bytes_(along_k ? cell_bytes : source.step * cell_bytes),
        k_size_(k_size) {}

  INLINE void fetch(int k) {
    k_left_ = k_size_ - k;
    const u8* data = data_ + u64(k / steps_per_cell) * step_bytes_;
#pragma unroll
    for (int i = 0; i < share; ++i) {
      const u32 line = least(line_of(i), lines_ - piece_lines);
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        const u32 at = k_of(i) + load * load_depth;
        const u32 cell = at < k_left_ ? at / steps_per_cell : 0;
        codes_[i][load] =
            Load::load(data + (line / lines_per_cell * line_bytes_ + cell * step_bytes_));
      }
#pragma unroll
      for (int j = 0; j < (applies_scales ? piece_lines : 0); ++j) {
        scale_codes_[i * piece_lines + j] = fetch_scale(line + j, k, k_of(i));
      }
    }
#pragma unroll
    for (int i = 0; i < scale_share; ++i) {
      const u32 line = least(scale_index(i) / blocks_deep, lines_ - 1);
      scale_codes_[i] = fetch_scale(line, k, scale_index(i) % blocks_deep * 32);
    }
  }

  INLINE void commit(Tile tile) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        const bool inside = k_of(i) + load * load_depth < k_left_;
#pragma unroll
        for (u32& word : codes_[i][load].words) {
          word = inside ? word : 0;
        }
      }
      if (pieces % threads == 0 || thread_index() + i * threads < pieces) {
        commit_piece(tile, i);
      }
    }
#pragma unroll
    for (int i = 0; i < scale_share; ++i) {
      tile.scales()[scale_index(i)] = has_scales_ ? scale_codes_[i] : e8m0_one;
    }
  }

 private:
  static constexpr u32 e8m0_one = 127;
  static constexpr int bits = bits_of(storage.format);
  static constexpr int cell_bytes = cell_bytes_of(storage.format);
  static constexpr int codes_per_cell = cell_bytes * 8 / bits;
  static constexpr int steps_per_cell = storage.pack_k ? codes_per_cell : 1;
  static constexpr int lines_per_cell = storage.pack_k ? 1 : codes_per_cell;
  static constexpr int scale_block = storage.scale_block > 0 ? storage.scale_block : 32;
  static constexpr bool along_k = storage.run == 0;
  static constexpr bool decodes = storage.format != Tile::format;
  static constexpr bool applies_scales = decodes && storage.scale_block > 0;

  // Pieces that are taken apart code by code are kept small, so that all threads get some.
  static constexpr bool copies = along_k && lines_per_cell == 1 && !decodes;
  static constexpr int piece_depth =
      copies || Tile::bits == 6 ? Tile::codes_per_chunk : least(Tile::codes_per_chunk, 8);
  static constexpr int piece_lines = most(storage.run, 1) * lines_per_cell;
  static constexpr int load_depth = along_k ? piece_depth : steps_per_cell;
  static constexpr int loads = piece_depth / load_depth;
  static constexpr int pieces_deep = Tile::depth / piece_depth;
  static constexpr int pieces_wide = Tile::lines / piece_lines;
  static constexpr int pieces = pieces_deep * pieces_wide;
  static constexpr int share = (pieces + threads - 1) / threads;
  static constexpr int blocks_deep = most(Tile::scales_per_line, 1);
  static constexpr int tile_scales = Tile::lines * Tile::scales_per_line;
  static constexpr int scale_share = (tile_scales + threads - 1) / threads;

  using Load = Bits<piece_lines * load_depth * bits / 8>;
  using Row = Bits<piece_depth * Tile::bits / 8>;

  /// Neighbouring threads take pieces that are neighbours in memory.
  static INLINE u32 line_of(int i) {
    const u32 piece = (thread_index() + i * threads) % pieces;
    return (along_k ? piece / pieces_deep : piece % pieces_wide) * piece_lines;
  }

  static INLINE u32 k_of(int i) {
    const u32 piece = (thread_index() + i * threads) % pieces;
    return (along_k ? piece % pieces_deep : piece / pieces_wide) * piece_depth;
  }

  static INLINE u32 scale_index(int i) {
    return (thread_index() + i * threads) % most(tile_scales, 1);
  }

  /// Without scales this reads a byte of the data, which is cheaper than a branch.
  INLINE u32 fetch_scale(u32 line, u32 k, u32 at) const {
    const u32 block = least((k + at) / scale_block, scales_per_line_ - 1);
    return scales_[has_scales_ ? line * scales_per_line_ + block : 0];
  }

  INLINE u32 code(int i, int line, int at) const {
    const int within = at % load_depth;
    const int index = along_k ? within * piece_lines + line : line * load_depth + within;
    return codes_[i][at / load_depth].field(index * bits, bits);
  }

  /// Exact: a code times its scale has at most six significant bits.
  static inline __attribute__((device)) u32 to_bf16_pair(u32 first, u32 second, float scale) {
    const u32 low = FLOAT_BITS(value_of(storage.format, first) * scale);
    const u32 high = FLOAT_BITS(value_of(storage.format, second) * scale);
    return __builtin_amdgcn_perm(high, low, 0x07060302);
  }

  INLINE Row row(int i, int line) const {
    Row row = {};
    if constexpr (copies) {
      row = codes_[i][0];
    } else if constexpr (decodes) {
      static_assert(Tile::format == BF16 && bits <= 8);
      float scale = 1;
      if (applies_scales && has_scales_) {
        scale = value_of(storage.scale_format, scale_codes_[i * piece_lines + line]);
      }
#pragma unroll
      for (int at = 0; at < piece_depth; at += 2) {
        row.words[at / 2] = to_bf16_pair(code(i, line, at), code(i, line, at + 1), scale);
      }
    } else if constexpr (bits >= 32) {
      static_assert(piece_lines == 1);
      __builtin_memcpy(&row, codes_[i], sizeof row);
    } else {
#pragma unroll
      for (int at = 0; at < piece_depth; ++at) {
        row.set_field(at * bits, bits, code(i, line, at));
      }
    }
    return row;
  }

  INLINE void commit_piece(Tile tile, int i) const {
#pragma unroll
    for (int line = 0; line < piece_lines; ++line) {
      tile.write(line_of(i) + line, k_of(i), row(i, line));
    }
  }

  const u8* data_;
  u32 scales_per_line_;
  bool has_scales_;
  const u8* scales_;
  u32 lines_;
  u32 line_bytes_;
  u32 step_bytes_;
  int k_size_;
  u32 k_left_ = 0;
  Load codes_[share][loads];
  u32 scale_codes_[most(applies_scales ? share * piece_lines : scale_share, 1)];
};
