#pragma once

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/loader.h"
#include "backends/support/host_gemm/packed_block.h"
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
};

/// One thread's scratch memory, and the loops that run a task in it.
class TaskRunner {
 public:
  explicit TaskRunner(const Job& job);

  /// Call when the operands may have changed.
  void forget_packed_block() { packed_index_ = -1; }
  void run(int64_t task);

 private:
  struct Sums {
    uint32_t* data;
    int64_t stride;
    bool in_c;
  };

  uint8_t* corner_of_c(const Window& band, const Window& block) const;
  Sums place_sums(const Window& band, const Window& block, int64_t scratch_row) const;
  void pack(const Window& block);
  void multiply_band(const Window& band, const Sums& sums);
  Window multiply_in_place(const Window& band, const Sums& sums);
  void multiply_decoded(const Window& strips, int64_t first_chunk, const Sums& sums);
  void multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused);
  void write_band(const Window& band, const Window& block, const Sums& sums);

  const Job* job_;
  PackedBlock block_;
  int64_t packed_index_ = -1;  ///< which block `block_` holds over all of K, if any
  int64_t sums_stride_;
  int64_t decoded_stride_;
  WordBuffer sums_;
  WordBuffer offsets_;
  WordBuffer decoded_;
  WordBuffer transposed_;
};

}  // namespace gemmbench::host_gemm
