// GEMM on the matrix cores. tiled.toml sets the macros.
#include "block_product.h"
#include "gemm_operands.h"

constexpr Tiling tiling = {BM, BN, BK, WAVES_M, WAVES_N, SIDE, STAGES};
constexpr Storage a_storage = {A_STORAGE};
constexpr Storage b_storage = {B_STORAGE};

using Product =
    BlockProduct<DECODES ? BF16 : a_storage.format, DECODES ? BF16 : b_storage.format, tiling>;
using Sum = Product::Sum;

struct Corner {
  u32 row;
  u32 column;
};

/// Workgroups go down bands of eight blocks, so that those that run together share A and B in L2.
INLINE Corner corner_of(u32 block, u32 m, u32 n) {
  constexpr u32 band = 8;
  const u32 band_blocks = band * ((n + BN - 1) / BN);
  const u32 top = block / band_blocks * band;
  const u32 height = least((m + BM - 1) / BM - top, band);
  const u32 within = block % band_blocks;
  return {(top + within % height) * BM, within / height * BN};
}

/// The grid is blocks of C x batches x parts of K. With SPLITS_K, each part leaves its sums in
/// `partials`, as [batch][part][row][column].
KERNEL(Product::threads) tiled(GEMM_PARAMETERS, Sum* partials, u32 parts, u32 part_depth) {
  LDS u8 lds[Product::lds_bytes];
  const Gemm gemm = GEMM_OF_PARAMETERS;
  const Corner corner = corner_of(__builtin_amdgcn_workgroup_id_x(), m, n);
  const u32 batch = __builtin_amdgcn_workgroup_id_y();
  const u32 part = SPLITS_K ? __builtin_amdgcn_workgroup_id_z() : 0;

  StridedLoader<a_storage, Product::TileA, Product::threads> a_loader(
      gemm.a.batch_lines<a_storage>(batch, k), corner.row, k);
  StridedLoader<b_storage, Product::TileB, Product::threads> b_loader(
      gemm.b.batch_lines<b_storage>(batch, k), corner.column, k);
  Product product(lds);
  product.accumulate(a_loader, b_loader, part * part_depth, least((part + 1) * part_depth, k));

  product.for_each_sum(m - corner.row, n - corner.column, [&](u32 row, u32 column, Sum sum) {
    if (SPLITS_K) {
      partials[((u64(batch) * parts + part) * m + corner.row + row) * n + corner.column + column] =
          sum;
    } else {
      gemm.store<C_FORMAT>(batch, corner.row + row, corner.column + column, sum);
    }
  });
}

#if SPLITS_K
/// Adds the parts in a fixed order, so a result does not depend on which finished first. The grid
/// is columns / 64 x batches x rows.
KERNEL(64) add_parts(GEMM_PARAMETERS, const Sum* partials, u32 parts) {
  const u32 column = __builtin_amdgcn_workgroup_id_x() * 64 + thread_index();
  const u32 batch = __builtin_amdgcn_workgroup_id_y();
  const u32 row = __builtin_amdgcn_workgroup_id_z();
  if (column < n) {
    Sum sum = 0;
    for (u32 part = 0; part < parts; ++part) {
      sum += partials[((u64(batch) * parts + part) * m + row) * n + column];
    }
    GEMM_OF_PARAMETERS.store<C_FORMAT>(batch, row, column, sum);
  }
}
#endif
