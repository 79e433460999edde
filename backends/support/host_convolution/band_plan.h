#pragma once

// A convolution is cut into bands: boxes of pixels in a few images. A thread stages the part of the
// sliding operand that a band needs, once and with its padding, so that every line of the implicit
// product finds its words at the same offsets from its own start. The fixed operand, which is the
// filter or, for backward weights, the band of the output, is packed into panels.

#include <array>
#include <cstdint>
#include <optional>

#include "backends/support/host_convolution/gather_engine.h"
#include "backends/support/host_convolution/stager.h"
#include "harness/gemm/problem.h"

namespace gemmbench::host_gemm {

/// Where the pixels of a band read the sliding operand, along one axis. Strided backward data has a
/// phase for each remainder by the stride, and each phase meets only some of the taps.
class Slide {
 public:
  Slide() = default;
  Slide(const SpatialAxis& axis, Direction direction);

  int64_t phases() const { return is_backward_ ? axis_.stride : 1; }
  /// From one pixel of a phase to its next.
  int64_t advance() const { return is_backward_ ? 1 : axis_.stride; }
  /// From the start of what is staged to where a tap meets the first pixel of a phase, if it does.
  std::optional<int64_t> tap_offset(int64_t phase, int64_t tap) const;

  /// In backward data with a filter much larger than the output, a pixel meets few of the taps, and
  /// padding at the others. A band then has the whole axis, and is multiplied a stretch at a time.
  bool is_sparse() const { return is_backward_ && 2 * stretch() <= axis_.reach(); }
  int64_t stretch() const { return axis_.output() * axis_.stride; }
  /// The first tap that these pixels of a band need, and the end of those taps.
  std::array<int64_t, 2> taps_for(int64_t first, int64_t end) const;

  /// What to stage for a band that starts at a multiple of `phases`.
  int64_t staged_first(int64_t first) const { return first / phases() * advance() + low_; }
  int64_t staged_count(int64_t count) const { return (count - 1) / phases() * advance() + span_; }

 private:
  SpatialAxis axis_;
  bool is_backward_ = false;
  int64_t low_ = 0;
  int64_t span_ = 1;
};

/// Cuts `extent` into equal parts of at most about `most`, each a multiple of `unit`.
struct Cut {
  Cut() = default;
  Cut(int64_t whole, int64_t most, int64_t unit = 1);

  int64_t extent = 1;
  int64_t size = 1;
  int64_t parts = 1;

  int64_t first(int64_t part) const { return part * size; }
  int64_t count(int64_t part) const { return part + 1 < parts ? size : extent - first(part); }
};

struct BandPlan {
  /// Throws Unsupported if the types or the sizes are beyond the kernel.
  BandPlan(const Problem& planned, int most_threads);

  Problem problem;
  Convolution convolution;
  bool for_weights;
  /// Narrow groups: the lanes of a panel are the channels of several, and the sliding operand is
  /// staged like one.
  bool lanewise = false;
  EngineChoice choice;
  const GatherEngine* gather = nullptr;
  int per_word;
  int threads;

  int64_t groups;  ///< 1 if lanewise
  std::array<Slide, 3> slides;
  Cut panels;    ///< of the fixed operand's lines in a group; its size is their width
  Cut channels;  ///< of the sliding operand in a group; cut only for backward weights
  Cut images;
  std::array<Cut, 3> pixels;

  /// Backward weights: a task sums some panels by one part of the channels, over some of the bands.
  Cut panel_sets;
  Cut band_sets;

  int64_t bands() const {
    return images.parts * pixels[0].parts * pixels[1].parts * pixels[2].parts;
  }
  /// The images and pixels of a band.
  Box band(int64_t index) const;
  /// The part of the sliding operand that it reads, but for the channels.
  Box staged(const Box& band) const;

  Role sliding_role() const { return for_weights ? Role::b : Role::a; }
  Role fixed_role() const { return for_weights ? Role::a : Role::b; }
  int fixed_line_axis() const;
  Stager make_sliding_stager() const;
  Stager make_fixed_stager() const;

 private:
  bool sliding_has_channels_last() const {
    return tensor_of(convolution, sliding_role()).channels_last;
  }
  void choose_kernel();
  void cut_bands();
  void cut_tasks();
};

}  // namespace gemmbench::host_gemm
