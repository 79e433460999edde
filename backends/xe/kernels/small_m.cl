// For few rows, where the time goes into reading B. A work-group computes 16 x 16 of C, so that
// there are many of them. Its sub-groups take turns along K, and B goes from memory straight to
// their registers.
#include "fragments.h"

#define SIDE 16
#define THREADS 128
#define SUB_GROUPS (THREADS / SUB_GROUP)
#define ROW_TILES (SIDE / 8)
#define COL_TILES (SIDE / SUB_GROUP)

FUNCTION void add_step(Operand a, Operand b, int at, __local Piece* a_pieces,
                       Sums sums[ROW_TILES][COL_TILES]) {
  const int lane = get_sub_group_local_id();
  for (int row = lane; row < ROLLED(SIDE); row += SUB_GROUP) {
    a_pieces[row] = load_piece(a, get_group_id(0) * SIDE + row, at);
  }
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int j = 0; j < COL_TILES; ++j) {
    const Piece column = load_piece(b, get_group_id(1) * SIDE + j * SUB_GROUP + lane, at);
#pragma unroll
    for (int i = 0; i < ROW_TILES; ++i) {
      sums[i][j] = dpas(read_rows(a_pieces + i * 8), column, sums[i][j]);
    }
  }
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(THREADS) small_m(GEMM_PARAMETERS) {
  __local Piece a_pieces[SUB_GROUPS][SIDE];
  __local Sum partial[SUB_GROUPS][SIDE][SIDE];
  const Operand a = OPERAND(a, m, A_FORMAT);
  const Operand b = OPERAND(b, n, B_FORMAT);
  const int own = get_sub_group_id();

  Sums sums[ROW_TILES][COL_TILES] = {0};
  for (int at = 0; at < k; at += SUB_GROUPS * PIECE) {
    add_step(a, b, at + own * PIECE, a_pieces[own], sums);
  }
#pragma unroll
  for (int j = 0; j < COL_TILES; ++j) {
#pragma unroll
    for (int row = 0; row < SIDE; ++row) {
      partial[own][row][j * SUB_GROUP + get_sub_group_local_id()] = sums[row / 8][j][row % 8];
    }
  }
  BARRIER();
  for (uint i = THREAD_INDEX; i < ROLLED(SIDE * SIDE); i += THREADS) {
    Sum sum = 0;
    for (int other = 0; other < SUB_GROUPS; ++other) {
      sum += partial[other][i / SIDE][i % SIDE];
    }
    store_sum(OUTPUT, a, b, get_group_id(0) * SIDE + i / SIDE, get_group_id(1) * SIDE + i % SIDE,
              sum);
  }
}
