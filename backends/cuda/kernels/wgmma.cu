// GEMM on Hopper's tensor cores, for 16-bit and narrower floating-point types. See wgmma.toml.
#include "expand.cuh"
#include "matrix_result.cuh"
#include "pipeline.cuh"
#if PACKED
#include "pack.cuh"
#endif

/// Both operands are lines along K that the copy engine can read, unless B is PACKED.
struct MatrixLoader {
  static constexpr int threads = 1;
  static constexpr int b_step = decodes_b ? b_line_bytes : BK;

  const TensorMap &a, &b, &scales;
  const u8* packed;
  const Schedule& schedule;
  int a_batches, b_batches;  ///< 1 for an operand that all batches share

  __device__ void begin(const Work& first) const {
    if (EXPANDS_A || EXPANDS_B || PADS_SCALES) {
      // B can be on its way to L2 while the other operands are made.
      const int end = EXPANDS_B || PACKED ? 0 : min(first.end_step, first.first_step + STAGES);
#pragma unroll 1
      for (int step = first.first_step; step < end; ++step) {
        prefetch_box(b, step * b_step, first.column, min(first.batch, b_batches - 1));
      }
      wait_for_previous_launch();
    }
  }

  __device__ void load(u32 stage, const Work& work, int step, u32 barrier) const {
    const int a_batch = min(work.batch, a_batches - 1);
    const int b_batch = min(work.batch, b_batches - 1);
    barrier_expect(barrier, b_offset + b_image_bytes);
    if (PACKED) {
      const i64 image =
          (i64)(b_batch * schedule.tiles_n + work.column / BN) * schedule.steps + step;
      copy_bytes(stage + b_offset, packed + image * b_image_bytes, b_image_bytes, barrier);
    } else {
      copy_box(stage + b_offset, b, step * b_step, work.column, b_batch, barrier);
    }
    if (decodes_b && !PACKED) {
      copy_box(stage + scales_offset, scales, step / (512 / BK) * 16, work.column, b_batch,
               barrier);
    }
#pragma unroll
    for (int panel = 0; panel < BK / 64; ++panel) {
      copy_box(stage + panel * a_panel_bytes, a, step * BK + panel * 64, work.row, a_batch,
               barrier);
    }
  }
};

#if EXPANDS_A || EXPANDS_B || PADS_SCALES
/// Makes whatever `multiply` needs in its workspaces.
KERNEL(expand_threads)
arrange(const void* a_data, const void* b_data, const void* a_scales, const u8* b_scales,
        uint4* new_a, uint4* new_b, int a_batches, int b_batches, int m, int n, int k,
        i64 a_row_stride, i64 a_col_stride, i64 a_batch_stride, i64 b_row_stride, i64 b_col_stride,
        i64 b_batch_stride) {
  start_next_launch();
  if (EXPANDS_A) {
    expand<A_CONTIGUOUS, REORDERED>(new_a, OPERAND_A, a_batches, k);
  }
  if (EXPANDS_B) {
    expand<B_CONTIGUOUS, false>(new_b, OPERAND_B, b_batches, k);
  }
  if (PADS_SCALES) {
    pad_scales((u32*)new_b, b_scales, (i64)b_batches * n, k / 32);
  }
}
#endif

PIPELINE_KERNEL
multiply(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
         const __grid_constant__ TensorMap scales, const u8* packed, void* result, int batches,
         int a_batches, int b_batches, int m, int n, int k, int splits, i64 c_row_stride,
         i64 c_col_stride, i64 c_batch_stride, float alpha, float beta) {
  const Schedule schedule = {(m + BM - 1) / BM, (n + BN - 1) / BN, batches, (k + BK - 1) / BK,
                             splits};
  MatrixLoader loader = {a, b, scales, packed, schedule, a_batches, b_batches};
  run_pipeline(schedule, loader, Result RESULT);
}
