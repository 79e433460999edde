#pragma once

#include <map>
#include <vector>

#include "backends/support/host_convolution/band_plan.h"

namespace gemmbench::host_gemm {

/// Depth, height and width.
using Position = std::array<int64_t, 3>;

template <class Visit>
void for_each_position(const Position& extent, const Visit& visit) {
  for (int64_t z = 0; z < extent[0]; ++z) {
    for (int64_t y = 0; y < extent[1]; ++y) {
      for (int64_t x = 0; x < extent[2]; ++x) {
        visit(Position{z, y, x});
      }
    }
  }
}

inline Position pixel_part(const Axes& axes) {
  return {axes[2], axes[3], axes[4]};
}

inline int64_t index_of(const Position& at, const Position& extent) {
  return (at[0] * extent[1] + at[1]) * extent[2] + at[2];
}

/// The implicit product of one phase of a band.
struct GatherTables {
  std::vector<GatherLine> lines;
  std::vector<GatherStep> steps;
  int64_t row_lines = 0;  ///< the band's width, where lines are pixels
};

/// All that the kernels know of the geometry. Bands of one size share their tables.
class BandTables {
 public:
  /// The pitches are those of the staged operands.
  BandTables(const BandPlan& plan, const Axes& sliding_pitch, const Axes& fixed_pitch)
      : plan_(&plan),
        filter_(plan.convolution.filter()),
        sliding_pitch_(sliding_pitch),
        fixed_pitch_(fixed_pitch) {}

  /// One for each phase. Only for backward weights does the band have channels: the input's.
  const std::vector<GatherTables>& of_band(const Axes& band);

 private:
  /// A pixel or a tap: its offset in the staged band, and its position.
  struct Place {
    int64_t source;
    Position at;
  };

  /// The pixels of a band that meet the same taps: from `first` to `end`, a stride apart.
  struct Phase {
    Position first;
    Position end;
  };

  std::vector<Phase> phases_of(const Axes& band) const;
  std::vector<Place> pixels_of(const Phase& phase) const;
  std::vector<Place> taps_of(const Phase& phase) const;
  GatherTables image_tables(const Axes& band, const Phase& phase) const;
  GatherTables filter_tables(const Axes& band) const;

  const BandPlan* plan_;
  Tensor filter_;
  Axes sliding_pitch_;
  Axes fixed_pitch_;
  std::map<Axes, std::vector<GatherTables>> tables_;
};

}  // namespace gemmbench::host_gemm
