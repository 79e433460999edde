// GEMM for a few rows of A, where the time goes into reading B once. Operands go from memory
// straight to registers, and no lane multiplies padding. small_m.toml sets the macros.
#include "gemm_operands.h"

constexpr Storage a_storage = {A_STORAGE};
constexpr Storage b_storage = {B_STORAGE};
constexpr int threads = 256;
/// A thread takes this many products of a column at a time.
constexpr int depth = 8;
/// Neighbouring lanes follow whichever side of B is contiguous.
constexpr bool along_k = b_storage.run == 0;
constexpr int sharers = threads / COLUMNS;

#if C_FORMAT == F64
using Sum = double;
#elif C_FORMAT == I32
using Sum = u32;
#else
using Sum = float;
#endif

template <Storage storage>
INLINE void load_values(const Lines& lines, u32 line, u32 at, u32 k, Sum (&values)[depth]) {
  constexpr int bits = bits_of(storage.format);
  constexpr int cell_bytes = cell_bytes_of(storage.format);
  constexpr int codes_per_cell = cell_bytes * 8 / bits;
  constexpr int load_depth = storage.run == 0 ? depth : codes_per_cell;
  const u64 step = storage.run == 0 ? 1 : lines.step;
  const u8* first =
      lines.data + (u64(line) * lines.line_stride + at / codes_per_cell * step) * cell_bytes;
  float scale = 1;
  if constexpr (storage.scale_block > 0) {
    const u32 blocks = (k + storage.scale_block - 1) / storage.scale_block;
    scale =
        value_of(storage.scale_format, lines.scales[u64(line) * blocks + at / storage.scale_block]);
  }
#pragma unroll
  for (int load = 0; load < depth / load_depth; ++load) {
    const auto codes = Bits<load_depth * bits / 8>::load(first + load * step * cell_bytes);
#pragma unroll
    for (int i = 0; i < load_depth; ++i) {
      Sum& value = values[load * load_depth + i];
      if constexpr (C_FORMAT == F64) {
        value = codes.template as<double>(8 * i);
      } else if constexpr (C_FORMAT == I32) {
        value = decode_integer(storage.format, codes.field(i * bits, bits));
      } else {
        value = value_of(storage.format, codes.field(i * bits, bits)) * scale;
      }
    }
  }
}

/// The grid is blocks of COLUMNS x batches. The threads that share a column each take a part of K.
KERNEL(threads) small_m(GEMM_PARAMETERS) {
  LDS Sum partials[ROWS][COLUMNS][sharers + 1];
  const Gemm gemm = GEMM_OF_PARAMETERS;
  const u32 batch = __builtin_amdgcn_workgroup_id_y();
  const u32 first_column = __builtin_amdgcn_workgroup_id_x() * COLUMNS;
  const u32 column = along_k ? thread_index() / sharers : thread_index() % COLUMNS;
  const u32 part = along_k ? thread_index() % sharers : thread_index() / COLUMNS;
  const Lines a_lines = gemm.a.batch_lines<a_storage>(batch, k);
  const Lines b_lines = gemm.b.batch_lines<b_storage>(batch, k);

  Sum sums[ROWS] = {};
  for (u32 at = part * depth; at < k; at += sharers * depth) {
    Sum b_values[depth];
    load_values<b_storage>(b_lines, least(first_column + column, n - 1), at, k, b_values);
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      Sum a_values[depth];
      load_values<a_storage>(a_lines, least(row, m - 1), at, k, a_values);
#pragma unroll
      for (int i = 0; i < depth; ++i) {
        sums[row] += a_values[i] * b_values[i];
      }
    }
  }
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    partials[row][column][part] = sums[row];
  }
  workgroup_barrier();

  static_assert(ROWS * COLUMNS <= threads);
  const u32 row = thread_index() / COLUMNS;
  const u32 mine = thread_index() % COLUMNS;
  if (row < m && first_column + mine < n) {
    Sum sum = 0;
    for (int i = 0; i < sharers; ++i) {
      sum += partials[row][mine][i];
    }
    gemm.store<C_FORMAT>(batch, row, first_column + mine, sum);
  }
}
