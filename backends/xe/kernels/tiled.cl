// A work-group computes BM x BN of C. It decodes each piece of A and B once, into local memory, and
// its sub-groups multiply from there, each with 32 rows and two DPAS of columns: 64 registers.
//
// The decoder appears once for each operand, in a loop that is kept rolled. That is what keeps the
// cost of compiling the same for every block size.
#include "fragments.h"

#define THREADS (BM * BN / 64)
#define ROW_TILES 4
#define COL_TILES 2
#define TILES (ROW_TILES * COL_TILES)

// A block that does not fit in local memory goes through it in halves.
#define DEPTH ((BM + BN) * (BK / PIECE) * 32 <= LOCAL_BYTES ? BK : BK / 2)
#define STEPS (DEPTH / PIECE)

void __builtin_IB_lsc_prefetch_global_uchar(const __global uchar* address, int offset, int caches);
#define INTO_L1_AND_L3 4

/// On Xe the later stages of a pipeline wait in the cache. Neighbouring lines ask for different
/// elements, so that the whole block arrives whichever way it is stored.
FUNCTION void prefetch_piece(Operand x, int line, int at) {
#if STAGES > 1
  at += (STAGES - 1) * BK + line % PIECE;
  if (at < x.length && line < x.lines) {
    __builtin_IB_lsc_prefetch_global_uchar(address_of(x, line, at), 0, INTO_L1_AND_L3);
  }
#endif
}

FUNCTION void multiply(__local const Piece* a_pieces, __local const uint* b_words, int row, int col,
                       Sums sums[TILES]) {
#pragma unroll
  for (int step = 0; step < STEPS; ++step) {
    Piece columns[COL_TILES];
#pragma unroll
    for (int j = 0; j < COL_TILES; ++j) {
      columns[j] = read_columns(b_words, step * BN + col + j * SUB_GROUP);
    }
#pragma unroll
    for (int i = 0; i < ROW_TILES; ++i) {
      const Rows rows = read_rows(a_pieces + step * BM + row + i * 8);
#pragma unroll
      for (int j = 0; j < COL_TILES; ++j) {
        sums[i * COL_TILES + j] = dpas(rows, columns[j], sums[i * COL_TILES + j]);
      }
    }
  }
}

/// Sums are selected and rotated, since an index that varies would put them in memory.
FUNCTION void store_tiles(Output c, Operand a, Operand b, int row, int col, Sums sums[TILES]) {
  for (int tile = 0; tile < ROLLED(TILES); ++tile) {
    Sums column = sums[0];
#pragma unroll
    for (int i = 1; i < TILES; ++i) {
      column = i == tile ? sums[i] : column;
    }
    for (int i = 0; i < ROLLED(8); ++i) {
      store_sum(c, a, b, row + tile / COL_TILES * 8 + i, col + tile % COL_TILES * SUB_GROUP,
                column.s0);
      column = column.s12345670;
    }
  }
}

KERNEL(THREADS) tiled(GEMM_PARAMETERS) {
  __local Piece a_pieces[STEPS * BM];
  __local uint b_words[STEPS * BN * 8] __attribute__((aligned(32)));
  const Operand a = OPERAND(a, m, A_FORMAT);
  const Operand b = OPERAND(b, n, B_FORMAT);
  const int first_row = get_group_id(0) * BM;
  const int first_col = get_group_id(1) * BN;
  const int row = get_sub_group_id() % (BM / 32) * 32;
  const int col = get_sub_group_id() / (BM / 32) * COL_TILES * SUB_GROUP;

  Sums sums[TILES] = {0};
  for (int at = 0; at < k; at += DEPTH) {
    for (uint i = THREAD_INDEX; i < ROLLED(STEPS * BM); i += THREADS) {
      prefetch_piece(a, first_row + i % BM, at + i / BM * PIECE);
      a_pieces[i] = load_piece(a, first_row + i % BM, at + i / BM * PIECE);
    }
    for (uint i = THREAD_INDEX; i < ROLLED(STEPS * BN); i += THREADS) {
      prefetch_piece(b, first_col + i % BN, at + i / BN * PIECE);
      write_column(b_words, i, load_piece(b, first_col + i % BN, at + i / BN * PIECE));
    }
    BARRIER();
    multiply(a_pieces, b_words, row, col, sums);
    BARRIER();
  }
  store_tiles(OUTPUT, a, b, first_row + row, first_col + col + get_sub_group_local_id(), sums);
}
