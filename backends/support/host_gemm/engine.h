#pragma once

// What the code for one instruction set gives to the rest of the kernel. Files that are compiled
// for different instruction sets include this one, so it holds plain data and no function bodies:
// the linker would keep one copy of an inline function, possibly the AVX-512 one, for all of them.
//
// All arithmetic works on 32-bit words: one f32 or i32, two bf16 or i16, or four bytes, which are
// neighbours along K; or half of an f64. A line is a row of A or a column of B.

#include <cstdint>

namespace gemmbench::host_gemm {

/// K is cut into chunks of this many words of elements: a cache line.
constexpr int chunk_words = 16;

/// Memory's latency times a core's bandwidth, with room to spare.
constexpr int64_t prefetch_bytes = 8192;

/// What a word holds.
enum class Word { half_f64, f32, bf16, i32, i16, i8, scaled_e2m1 };

/// How the codes of a format become 32-bit values, and back.
struct Encoding {
  int bits;
  bool is_float;
  bool is_signed;
  int mantissa_bits;
  int bias;
  uint32_t largest;   ///< the code of the largest finite value
  uint32_t infinity;  ///< its code, or 0 if there is none
  uint32_t nan;
};

/// Lines whose codes are contiguous along K, from the start of a chunk.
struct Lines {
  const uint8_t* data;
  int64_t stride;         ///< in bytes
  const uint8_t* scales;  ///< a code for each block
  int64_t scale_stride;
  int64_t scale_mask;  ///< 0 if there are no scales: `scales` is then eight zeros, and stays put
  const void* table;   ///< see Table
  const Encoding* encoding;
};

/// Memory that a kernel prefetches with each chunk.
struct Ahead {
  const uint8_t* data;
  int64_t stride;      ///< bytes from line to line
  int64_t step;        ///< bytes from chunk to chunk
  int64_t jump_after;  ///< chunks; 0 for never
  int64_t jump;        ///< bytes
  // These are for AMX. Vector kernels ask for as many lines as a strip has, into L2.
  int64_t lines;
  bool into_l1;
};

/// Evenly spaced runs of memory.
struct Runs {
  const uint8_t* data;
  int64_t bytes;  ///< in each
  int64_t stride;
  int64_t count;
};

/// One call of an inner kernel: a strip of lines times a packed panel.
struct Tile {
  Lines strip;
  const uint32_t* panel;
  int64_t chunks;
  uint32_t* sums;  ///< [line of the strip][line of the panel], in whole vectors
  int64_t sums_stride;
  bool accumulates;  ///< adds to `sums` instead of replacing them
  Ahead ahead;
  /// At the end of the last chunk, past the end of K. The panel has zeros there, and vector kernels
  /// do not read them in the strip.
  int64_t spare_bytes;
  int64_t spare_lines;  ///< at the end of the strip: they are zeros, and their sums are not needed
  Runs output;  ///< the part of C that is about to be written; only AMX's kernels prefetch it
  const uint32_t* offsets;  ///< to take off each line of sums, or null: see `Engine::offsets_strip`
  const uint32_t* arranged;  ///< the panel after `Decoder::arrange`, or null
};
using TileKernel = void (*)(const Tile&);

/// A panel is stored as [step][line][word of the group]. With a group of 1 the kernel forms outer
/// products, and with a whole vector it forms dot products; those between keep every lane busy
/// when there are few lines.
struct PanelShape {
  int lines;
  int group;
  TileKernel kernel;  ///< for a strip of words
};

/// The values of all codes under each of the 256 scales, in the form that a decoder looks them up.
enum class Table {
  none,
  scales,      ///< f32 [scale]
  f32,         ///< f32 [scale][code]
  bf16,        ///< bf16 [scale][code], repeated to fill at least 32 places
  bf16_bytes,  ///< [scale][low byte, high byte][code without its sign]
};

/// The stored forms that have vector decoders. Blocks are of 32 unless the name says 16.
enum class Stored { f16, bf16, i8, u8, float8, float6, float4, float4_by_16 };

/// Panel shapes with a whole vector as their group come first; there are at most this many.
constexpr int max_dot_shapes = 3;

constexpr int max_arranged_lines = 2;
/// An arranged panel is filled up with zeros to a multiple of at most this many chunks.
constexpr int arranged_chunks = 4;

using DecodeLines = void (*)(const Lines& from, int64_t lines, int64_t chunks, uint32_t* to,
                             int64_t to_stride);

struct Decoder {
  Stored stored;
  Table table;
  DecodeLines for_strip;
  DecodeLines for_panel;
  /// Kernels that decode a strip in registers, by panel shape; null where there is none.
  TileKernel fused[max_dot_shapes];
  /// Null, or copies a panel of up to `max_arranged_lines` into an order that makes those kernels
  /// faster, if scales are powers of two. Returns false if its values are too extreme for them.
  bool (*arrange)(const uint32_t* panel, int64_t lines, int64_t chunks, uint32_t* to);
};

/// Part of an operand whose elements are contiguous across its lines. Row k starts at
/// data + k * stride, and rows from `count` on are zeros.
struct Rows {
  const uint8_t* data;
  int64_t stride;
  int64_t count;
  int64_t ahead;  ///< bytes from an element to the one that is prefetched with it
};

/// A sweep writes sums for a multiple of this many lines.
constexpr int sweep_width = 64;

/// One call of the kernel that adds a strip of any height times some `rows` to `sums`.
struct Sweep {
  Rows rows;
  int64_t lines;  ///< in each row
  const uint32_t* strip;
  int64_t strip_stride;
  int64_t strip_lines;
  uint32_t* sums;  ///< [line of the strip][line of the rows]
  int64_t sums_stride;
};

/// One kind of multiply-add on one instruction set.
struct Engine {
  const char* name;
  Word word;
  int chunk_length;   ///< elements in a chunk
  int chunk_size;     ///< words in a decoded chunk: more than chunk_words if it carries scales
  int strip_lines;    ///< 6, or 32 with AMX
  int sum_words = 1;  ///< 2 for f64
  /// The kernels add a constant to the strip's elements, so the product of the panel with a line
  /// of zeros has to be taken off the sums.
  bool offsets_strip;
  const PanelShape* shapes;  ///< by rising number of lines
  int shape_count;
  const Decoder* decoders;
  int decoder_count;
  /// Multiplies registers for `rounds` rounds, and returns the number of operations done.
  double (*spin)(int64_t rounds);
  void (*sweep)(const Sweep&);  ///< null if there is none
  /// A thread calls these before and after it runs kernels. Null unless the engine uses AMX.
  void (*enter)();
  void (*leave)();
};

/// Codes at a fixed distance from each other.
struct Run {
  const uint8_t* cell;
  int64_t stride;   ///< bytes from one cell to the next
  bool fills_cell;  ///< takes every code of a cell, rather than only one
  int position;     ///< of that one code
};

/// Sums on their way to C: C = alpha * row scale * column scale * sum + beta * C.
struct Output {
  const Encoding* encoding;
  float alpha = 1;
  float beta;
  uint32_t integer_alpha = 1;
  uint32_t integer_beta;
  uint8_t* data;
  int64_t row_stride;  ///< in bytes
  int64_t col_stride;
  const float* row_scales;  ///< null if there are none
  const float* col_scales;
};

/// The most elements that `Movers::store` takes in a row.
constexpr int max_run = 4096;

/// Where the words of one chunk go: to[line / width][word][line % width].
struct Scatter {
  uint32_t* data;
  int64_t width;
  int64_t word_stride;
  int64_t panel_stride;
};

/// Vectorised steps of packing and output, which serve every engine of one vector width.
struct Movers {
  /// One code to each word of `to`.
  void (*unpack)(const Run& from, int bits, int64_t count, uint32_t* to);
  /// Codes to f32 or i32, in place.
  void (*decode)(const Encoding& encoding, int64_t count, uint32_t* values);
  /// Multiplies each `repeat` f32 values by the next factor.
  void (*scale)(const float* factors, int repeat, int64_t count, uint32_t* values);
  /// Makes `count` words of `per_word` values each, shifted right by `shift`. Those of a word are
  /// neighbours if `distance` is 1, and else lie in separate rows that far apart.
  void (*join)(const uint32_t* values, int per_word, int shift, int64_t distance, int64_t count,
               uint32_t* to);
  /// Makes words of `per_word` rows at a time, for whole vectors of lines up to max_run.
  void (*interleave)(const Rows& from, int per_word, int64_t lines, const Scatter& to);
  /// to[col][row] = from[row][col], where an item is `group` words. It reads whole squares of
  /// vectors, and writes rows of whole vectors.
  void (*transpose)(const uint32_t* from, int64_t from_stride, int64_t rows, int64_t cols,
                    int group, uint32_t* to, int64_t to_stride);
  void (*store)(const Output& to, const uint32_t* sums, int64_t stride, int64_t rows, int64_t cols);
};

/// What an instruction set adds to those below it; null for the rest.
struct InstructionSet {
  const Movers* movers;
  const Engine* f64;
  const Engine* f32;
  const Engine* bf16;
  const Engine* i32;
  const Engine* i16;
  const Engine* i8[2][2];  ///< [the strip is signed][the panel is signed]
  const Engine* scaled_e2m1;
};

extern const InstructionSet portable_set;
extern const InstructionSet avx2_set;
extern const InstructionSet avx512_set;
extern const InstructionSet avx512_vnni_set;
extern const InstructionSet avx512_bf16_set;
extern const InstructionSet amx_set;

}  // namespace gemmbench::host_gemm
