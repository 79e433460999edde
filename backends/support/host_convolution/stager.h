#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/support/host_gemm/engine_choice.h"
#include "harness/gemm/convolution.h"

namespace gemmbench::host_gemm {

/// A number for each axis of a tensor: outer, channel, depth, height and width.
using Axes = std::array<int64_t, 5>;
constexpr int outer_axis = 0;
constexpr int channel_axis = 1;
constexpr int first_pixel_axis = 2;

/// Part of a tensor. Its pixels may reach outside, into the padding.
struct Box {
  Axes first;
  Axes count;

  bool operator==(const Box&) const = default;
};

/// Copies boxes of a tensor, each element once, into an engine's words with zeros for padding. The
/// words keep the tensor's order, except that in a panel its lines come last.
class Stager {
 public:
  struct Panel {
    int line_axis;
    int lanes;  ///< the capacity along that axis is a multiple of this
  };

  /// A word holds neighbours along `summed_axis`. No box is larger than `capacity`.
  Stager(const Tensor& tensor, Format format, const EngineChoice& choice, int summed_axis,
         const Axes& capacity, std::optional<Panel> panel);

  /// Words from one place to the next along each axis; along the summed one a place is a word.
  const Axes& pitch() const { return pitch_; }
  int64_t words() const { return words_; }

  /// Where boxes have padding, `to` must be the same at each call and otherwise left alone.
  void stage(const std::byte* tensor, const Box& box, uint32_t* to);

 private:
  struct Copy;

  void copy_box(const std::byte* tensor, const Box& box, uint32_t* to);
  void copy_axis(const Copy& copy, int depth, const uint8_t* from, int64_t planes, uint32_t* to);
  void copy_run(const uint8_t* from, int64_t count, int64_t planes, uint32_t* to);
  void read_values(const uint8_t* from, int64_t count, uint32_t* values) const;

  const Movers* movers_;
  Encoding encoding_;
  int per_word_;
  bool holds_elements_;  ///< the stored codes are the engine's own elements
  int shift_;            ///< from a decoded value to the engine's element
  int summed_axis_;
  std::array<int, 5> order_;  ///< of the axes in memory, slowest first
  Axes extent_;
  Axes stride_;  ///< in bytes
  Axes capacity_;
  std::optional<Panel> turned_;  ///< the panel, if its lines do not come last in the tensor
  Axes copy_pitch_;              ///< before they are turned
  int64_t copy_words_;
  Axes pitch_;
  int64_t words_;

  std::optional<Box> last_inside_;  ///< the part of the last box that was not padding
  std::vector<uint32_t> unturned_;
  std::vector<uint32_t> values_;
};

}  // namespace gemmbench::host_gemm
