#pragma once

#include <array>
#include <optional>

#include "backends/support/host_convolution/band_tables.h"
#include "backends/support/host_gemm/word_buffer.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench::host_gemm {

/// One thread's share of a convolution, and its scratch memory. Panels are numbered through all
/// groups.
class BandRunner {
 public:
  explicit BandRunner(const BandPlan& plan);

  /// Starts a launch.
  void bind(const Addresses& addresses);

  // Forward and backward data.
  void pack_filter(int64_t panel, uint32_t* to);
  void convolve_band(int64_t band, int64_t panel, const uint32_t* words);

  // Backward weights. A block is a set of panels by a part of the channels, in one group.
  static int64_t block_words(const BandPlan& plan);
  void sum_block(int64_t block, int64_t band_set, uint32_t* sums);
  void store_block(int64_t block, uint32_t* sums);

 private:
  struct Block {
    int64_t group;
    int64_t channel_part;
    int64_t first_panel;
    int64_t panels;
  };

  Block block_at(int64_t index) const;
  int64_t first_line(int64_t panel) const;
  /// The band, with a panel's lines as its channels.
  Box with_lines(Box band, int64_t panel) const;
  Box sliding_box(const Box& band, int64_t panel, int64_t channel_part) const;
  void stage_sliding(const Box& box);
  Upcoming unless_staged(Box box) const;
  void multiply(const GatherTables& tables, int64_t panel, const uint32_t* words, uint32_t* sums,
                bool accumulates, std::array<Upcoming, 2> upcoming) const;
  void regroup(uint32_t* words, int64_t panel) const;
  Upcoming region(Role role, const Box& box) const;
  void store(const uint32_t* sums, int64_t rows, int64_t row_stride, int64_t panel,
             int64_t line_stride, int64_t start);

  const BandPlan* plan_;
  Tensor result_;
  Encoding encoding_;
  Stager sliding_;
  Stager fixed_;
  BandTables tables_;
  WordBuffer staged_;
  WordBuffer scratch_;  ///< the sums of a band or, for backward weights, its panel
  WordBuffer turned_;
  int64_t partner_pitch_;
  Addresses addresses_;
  std::optional<Box> staged_box_;
};

}  // namespace gemmbench::host_gemm
