#pragma once

#include "backends/support/host_gemm/job.h"
#include "backends/support/host_gemm/packed_block.h"
#include "backends/support/host_gemm/run_prefetcher.h"

namespace gemmbench::host_gemm {

/// One thread's packed block, and the calls of inner kernels that multiply a band by it.
class BandMultiplier {
 public:
  explicit BandMultiplier(const Job& job);

  /// `slice` is the block over all the chunks whose products go into the same sums.
  void pack(const Window& block, const Window& slice);
  /// Kernels that have nothing else to prefetch will ask for this part of the packed operand.
  void expect_to_pack(const Window& block);
  /// Whether kernels write no sums past the last line of the block.
  bool fills_whole_vectors() const { return packed_.fills_whole_vectors(block_); }

  /// `goes_to_c` says that the band's part of C is written meanwhile or straight afterwards.
  void multiply(const Window& band, const Sums& sums, bool goes_to_c);

  /// Multiplies all streamed lines by a block that is not packed. It uses one more row of `sums`.
  void sweep(const Window& block, const Sums& sums);

 private:
  Window multiply_in_place(const Window& band, const Sums& sums);
  void multiply_decoded(const Window& strips, const Sums& sums);
  void multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused);
  Ahead spare_prefetch(const Tile& tile);

  const Job* job_;
  PackedBlock packed_;
  Window block_{};
  Window slice_{};
  const uint32_t* arranged_ = nullptr;  ///< see `PackedBlock::arrange_for`
  Window coming_block_{};
  int64_t turn_ = 0;       ///< how many kernels have prefetched their share of it
  Window written_band_{};  ///< the band that is being multiplied, if it goes to C
  RunPrefetcher output_prefetcher_;
  int64_t decoded_stride_;
  WordBuffer decoded_;
  WordBuffer offsets_;
};

}  // namespace gemmbench::host_gemm
