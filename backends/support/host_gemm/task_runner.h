#pragma once

#include <optional>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/loader.h"
#include "backends/support/host_gemm/packed_block.h"
#include "backends/support/host_gemm/run_prefetcher.h"
#include "backends/support/host_gemm/word_buffer.h"

namespace gemmbench::host_gemm {

/// What all threads share while they run one product.
struct Job {
  EngineChoice choice;
  Blocking plan;
  Loader packed;
  Loader streamed;
  /// All of C, with the streamed lines as its rows.
  Output output;
  int64_t output_batch_bytes;
  const WideProduct* wide;  ///< if not null, it writes C
  /// With several slices of K, tasks leave their sums here: [slice][batch][block][streamed line].
  std::optional<WordBuffer> slice_sums;
};

/// One thread's scratch memory, and the loops that run a task in it.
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
  struct Sums {
    uint32_t* data;
    int64_t stride;
    bool in_c;
  };

  Window block_at(int64_t index) const;
  Window next_block(const Window& block, int64_t index) const;
  uint8_t* corner_of_c(const Window& band, const Window& block) const;
  Sums slice_sums(int64_t index, int64_t line) const;
  Sums place_sums(const Window& band, const Window& block, int64_t scratch_row) const;
  Runs runs_of_c(const Window& band, const Window& block) const;
  void sweep(int64_t index, const Window& block);
  void pack(const Window& block);
  void multiply_range(const Window& range, const Window& block, int64_t index);
  Window multiply_spread(const Window& range, const Window& block);
  void multiply_band(const Window& band, const Sums& sums);
  Window multiply_in_place(const Window& band, const Sums& sums);
  void multiply_decoded(const Window& strips, int64_t first_chunk, const Sums& sums);
  void multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused);
  void write_band(const Window& band, const Window& block, const Sums& sums);

  const Job* job_;
  PackedBlock block_;
  Window block_window_{};
  const uint32_t* arranged_ = nullptr;  ///< see `PackedBlock::arrange_for`
  int64_t packed_index_ = -1;           ///< which block `block_` holds over a whole slice, if any
  int64_t slice_start_ = 0;             ///< the chunk at which the task's sums start
  int64_t slice_end_ = 0;
  Window coming_{};  ///< of the packed operand, for kernels to prefetch in turn
  int64_t turn_ = 0;
  Window written_band_{};  ///< the band that is being multiplied, if it then goes to C
  RunPrefetcher output_prefetcher_;
  int64_t band_lines_;
  int64_t sums_stride_;
  int64_t decoded_stride_;
  WordBuffer sums_;
  WordBuffer offsets_;
  WordBuffer decoded_;
  WordBuffer transposed_;
};

}  // namespace gemmbench::host_gemm
