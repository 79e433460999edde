#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/support/host_convolution/band_plan.h"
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
  void convolve_band(int64_t band, int64_t panel, const uint32_t* packed_filter);

  // Backward weights. A block is a set of panels by a part of the channels, in one group.
  static int64_t block_words(const BandPlan& plan);
  void sum_block(int64_t block, int64_t band_set, uint32_t* sums);
  void store_block(int64_t block, const uint32_t* sums);

 private:
  /// The implicit product of one phase of a band.
  struct Tables {
    std::vector<GatherLine> lines;
    std::vector<GatherStep> steps;
  };
  /// A pixel or a tap: its offset in the staged band, and its position.
  struct Place {
    int64_t source;
    std::array<int64_t, 3> at;
  };
  struct Block {
    int64_t group;
    int64_t channel_part;
    int64_t first_panel;
    int64_t panels;
  };

  Block block_at(int64_t index) const;
  int64_t first_line(int64_t panel) const;
  void stage_sliding(const Box& band, int64_t panel, int64_t channel_part);
  std::vector<Place> pixels_of(const Axes& band, const std::array<int64_t, 3>& phase) const;
  std::vector<Place> taps_of(const std::array<int64_t, 3>& phase) const;
  Tables image_tables(const Axes& band, const std::array<int64_t, 3>& phase) const;
  Tables filter_tables(const Axes& band) const;
  const std::vector<Tables>& tables_for(const Axes& band);
  void multiply(const Tables& tables, int64_t panel, const uint32_t* words, uint32_t* sums,
                bool accumulates) const;
  void store(const uint32_t* sums, int64_t rows, int64_t row_stride, int64_t panel,
             int64_t line_stride, int64_t start);

  const BandPlan* plan_;
  Tensor result_;
  Encoding encoding_;
  Stager sliding_;
  Stager fixed_;
  WordBuffer staged_;
  WordBuffer scratch_;  ///< the sums of a band or, for backward weights, its panel
  WordBuffer turned_;
  std::map<Axes, std::vector<Tables>> tables_;  ///< by the size of the band
  Addresses addresses_;
  std::optional<Box> staged_box_;
};

}  // namespace gemmbench::host_gemm
