// The part of a tensor that a thread needs for one tile, moved between memory and registers.
#pragma once

#include "direct_geometry.cuh"
#include "sum_codes.cuh"

#if A_FORMAT == I8
typedef int Sum;
#else
typedef float Sum;
#endif

constexpr __device__ int bytes_of(int format) {
  return format == I8 ? 1 : (format == F16 || format == BF16 ? 2 : 4);
}

/// The `index`-th element of a word.
FUNCTION Sum value_of(u32 word, int index) {
  switch (A_FORMAT) {
    case I8:
      return (signed char)(word >> 8 * index);
    case F16:
      return from_f16(word >> 16 * index);
    case BF16:
      return AS_FLOAT(index == 0 ? word << 16 : word & 0xffff0000);
    default:
      return AS_FLOAT(word);
  }
}

/// Some channels of the rows `Down` and the columns `Across`. A row of it is lines that are
/// contiguous in memory: pixels in NHWC, and channels in NCHW. A line is moved in aligned runs of
/// up to 16 bytes, each wholly inside the tensor or wholly in its padding.
template <int format, bool is_slid, int channels, class Down, class Across>
class Patch {
  static constexpr bool nhwc = is_slid ? slid_nhwc : dense_nhwc;
  static constexpr Source tensor = is_slid == backward ? output_tensor() : input_tensor();
  static constexpr int bytes = bytes_of(format);
  static constexpr i64 pixel_bytes = (i64)tensor.pixel_stride * bytes;
  static constexpr i64 row_bytes = Across::extent * pixel_bytes;
  static constexpr i64 channel_bytes = (i64)tensor.channel_stride * bytes;
  static constexpr i64 image_bytes = (i64)tensor.outer_stride * bytes;

  static constexpr int multiple = (nhwc ? channels : Across::step | Across::extent) | 16 / bytes;
  static constexpr int run = multiple & -multiple;
  static constexpr int per_word = run * bytes < 4 ? run : 4 / bytes;
  static constexpr int lines = nhwc ? Across::count : channels;
  static constexpr int first = nhwc ? 0 : Across::first, last = nhwc ? channels - 1 : Across::last;
  static constexpr int start = first & -run;
  static constexpr int runs = (last - start) / run + 1;

 public:
  static constexpr int row_words = lines * ((last - first) / per_word + 1);

  class Row {
   public:
    __device__ Sum at(int column, int channel) const {
      const int along = (nhwc ? channel : column) - start;
      return value_of(words_[nhwc ? column - Across::first : channel][along / per_word],
                      along % per_word);
    }

   private:
    friend Patch;
    u32 words_[lines][runs * run / per_word];
  };

  __device__ Patch(const void* data, int image, u32 channel, int layer, int row, int column)
      : origin_((u8*)data + image * image_bytes + channel * channel_bytes +
                ((layer * Down::extent + row) * Across::extent + column) * pixel_bytes),
        row_(row),
        column_(column) {}

  __device__ __forceinline__ void load(int row, Row& to) const {
    for_each_run(row, [&](auto length, bool inside, const u8* from, int line, int along) {
      load_if<decltype(length)::value * bytes>(inside, from,
                                               to.words_[line] + (along - start) / per_word);
    });
  }

  __device__ __forceinline__ void store(int row, const Sum (&sums)[Across::count][channels]) const {
    for_each_run(row, [&](auto length, bool inside, u8* to, int line, int along) {
      const auto sum = [&](int i) { return nhwc ? sums[line][along + i] : sums[along + i][line]; };
      constexpr int count = decltype(length)::value * bytes / 4;
      if constexpr (count > 0) {
        u32 words[count];
#pragma unroll
        for (int i = 0; i < count; ++i) {
          words[i] = bytes == 4 ? bits_of(sum(i)) : code_pair(sum(2 * i), sum(2 * i + 1));
        }
        store_words_if(inside, to, words);
      } else if (inside) {
        store_sum(to, 0, sum(0));
      }
    });
  }

 private:
  /// The runs at the ends of a line shrink to the aligned part that is needed.
  static constexpr __device__ int needed_length(int low, int high) {
    int length = per_word;
    while ((low & -length) != (high & -length)) {
      length *= 2;
    }
    return length;
  }

  template <class Move>
  __device__ __forceinline__ void for_each_run(int row, const Move& move) const {
    for_each_constant<0, runs>([&](auto index) {
      constexpr int whole = start + decltype(index)::value * run;
      constexpr int low = whole < first ? first : whole;
      constexpr int length = needed_length(low, whole + run > last ? last : whole + run - 1);
      constexpr int along = low & -length;
#pragma unroll
      for (int line = 0; line < lines; ++line) {
        const int column = nhwc ? Across::first + line : along;
        const int channel = nhwc ? along : line;
        move(Constant<length>{}, Down::has(row_, row) & Across::has(column_, column),
             origin_ + (row * row_bytes + column * pixel_bytes + channel * channel_bytes), line,
             along);
      }
    });
  }

  u8* origin_;
  int row_, column_;
};

typedef Patch<A_FORMAT, true, SLID_AT_ONCE, Rows::Slid, Columns::Slid> SlidPatch;
typedef Patch<weights ? A_FORMAT : C_FORMAT, false, UNIT, Rows::Dense, Columns::Dense> DensePatch;

FUNCTION DensePatch dense_patch(const void* data, u32 unit, const Tile& tile) {
  return {data, tile.image, unit * UNIT, tile.layer, tile.row * TILE_H, tile.column * TILE_W};
}
