#pragma once

#include "backends/support/host_gemm/band_multiplier.h"

namespace gemmbench::host_gemm {

/// One thread's loops over the blocks and bands of a task, and the sums that they build up.
class TaskRunner {
 public:
  explicit TaskRunner(const Job& job);

  /// The thread calls these around the tasks that it runs of one product.
  void begin();
  void end() const;
  void run(int64_t task);

  static int64_t slice_sums_words(const Job& job);
  static int64_t bands_of_c(const Job& job);
  /// Writes one of those bands, once every task has run.
  void add_slices(int64_t index);

 private:
  Window block_at(int64_t index) const;
  Window next_block(const Window& block, const Window& slice, int64_t index) const;
  Sums slice_sums(int64_t index, int64_t line) const;
  Sums place_sums(const Window& band, const Window& block, int64_t scratch_row) const;
  void sweep(const Window& block, int64_t index);
  void multiply_range(const Window& range, const Window& block, int64_t index);
  Window multiply_spread(const Window& range, const Window& block);

  const Job* job_;
  BandMultiplier multiplier_;
  int64_t packed_index_ = -1;  ///< the block that it holds over a whole slice, if any
  int64_t band_lines_;
  int64_t sums_stride_;
  WordBuffer sums_;
};

}  // namespace gemmbench::host_gemm
