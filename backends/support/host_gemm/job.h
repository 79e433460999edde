#pragma once

#include <optional>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/loader.h"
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
  bool c_takes_sums;        ///< as they are, in the order of a tile
  const WideProduct* wide;  ///< if not null, it writes C
  /// With several slices of K, tasks leave their sums here: [slice][batch][block][streamed line].
  std::optional<WordBuffer> slice_sums;

  /// Words from one row of sums to the next. Kernels write whole vectors, even if they start in the
  /// middle of one.
  int64_t sums_stride() const {
    const int64_t words = plan.block_lines * choice.engine->sum_words;
    return round_up(words, plan.sweeps ? sweep_width : chunk_words) +
           (plan.block_lines > 4 ? chunk_words : 0);
  }
};

/// The sums of a band of streamed lines times a block: [line of the band][line of the block].
struct Sums {
  uint32_t* data;
  int64_t stride;
  bool in_c;
};

}  // namespace gemmbench::host_gemm
