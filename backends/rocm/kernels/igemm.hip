// Convolution on the matrix cores, as an implicit GEMM. igemm.toml sets the macros.
#include "block_product.h"
#include "gather_loader.h"
#include "gemm_operands.h"

constexpr Tiling tiling = {BM, BN, BK, BM / WM, BN / WN, SIDE, 2};
using Product = BlockProduct<FORMAT, FORMAT, tiling>;
using Sum = Product::Sum;
using Convolution = ImplicitGemm<Direction::DIRECTION, RANK, LAYOUTS>;

// Neighbouring lanes store neighbouring columns of a block. Where it is the pixels that are
// neighbours in C, they are the columns: A and B change places.
template <bool is_a, class Tile>
using Loader =
    GatherLoader<Convolution, is_a, is_a ? Grain{A_GRAIN} : Grain{B_GRAIN}, Tile, Product::threads>;

/// The grid is blocks of C x groups x (phases x parts of K). With SPLIT, each part leaves its sums
/// in its own copy of C in `partials`.
KERNEL(Product::threads)
ENTRY(const u8* a, const u8* b, void* c, Sum* partials, u32 c_elements, u32 parts,
      GEOMETRY_PARAMETERS) {
  LDS u8 lds[Product::lds_bytes];
  u32 phase = __builtin_amdgcn_workgroup_id_z();
  const u32 part = SPLIT ? Divisor(parts).take_digit(phase) : 0;
  const Convolution gemm(GEOMETRY_OF_PARAMETERS, __builtin_amdgcn_workgroup_id_y(), phase);
  const u32 rows = SWAPS ? gemm.n : gemm.m;
  const u32 columns = SWAPS ? gemm.m : gemm.n;

  // Workgroups that run together differ in n, so they share the larger operand, A, in L2.
  u32 m_block = __builtin_amdgcn_workgroup_id_x();
  const u32 n_block = Divisor((gemm.n - 1) / (SWAPS ? BM : BN) + 1).take_digit(m_block);
  const u32 top = (SWAPS ? n_block : m_block) * BM;
  const u32 left = (SWAPS ? m_block : n_block) * BN;
  // The grid is that of the largest phase.
  if (top >= rows || left >= columns) {
    return;
  }

  Loader<!SWAPS, Product::TileA> row_loader(gemm, SWAPS ? b : a, top);
  Loader<SWAPS, Product::TileB> column_loader(gemm, SWAPS ? a : b, left);
  const u32 depth = SPLIT ? (gemm.k + parts * BK - 1) / (parts * BK) * BK : gemm.k;
  Product product(lds);
  product.accumulate(row_loader, column_loader, part * depth, least((part + 1) * depth, gemm.k));

  product.for_each_sum(rows - top, columns - left, [&](u32 row, u32 column, Sum sum) {
    const u32 element = SWAPS ? gemm.c_row(left + column) + gemm.c_column(top + row)
                              : gemm.c_row(top + row) + gemm.c_column(left + column);
    if (SPLIT) {
      partials[u64(part) * c_elements + element] = sum;
    } else {
      store_result<C_FORMAT, Sum>(c, element, sum, 1, 0);
    }
  });
}

#if SPLIT
/// Adds the parts in a fixed order, so a result does not depend on which finished first.
KERNEL(256) add_parts(void* c, const Sum* partials, u32 c_elements, u32 parts) {
  const u32 element = __builtin_amdgcn_workgroup_id_x() * 256 + thread_index();
  if (element < c_elements) {
    Sum sum = 0;
    for (u32 part = 0; part < parts; ++part) {
      sum += partials[u64(part) * c_elements + element];
    }
    store_result<C_FORMAT, Sum>(c, element, sum, 1, 0);
  }
}
#endif
