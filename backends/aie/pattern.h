#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace gemmbench::aie {

struct Dimension {
  int64_t size = 1;
  int64_t stride = 0;
};

/// The order in which a DMA descriptor visits a buffer: four nested loops, outermost first. Sizes,
/// strides and the offset count elements, and the innermost stride is 1.
struct Pattern {
  int64_t offset = 0;
  std::array<Dimension, 4> dimensions;

  int64_t elements() const {
    return dimensions[0].size * dimensions[1].size * dimensions[2].size * dimensions[3].size;
  }

  /// The highest address visited.
  int64_t last() const {
    int64_t address = offset;
    for (const Dimension& dimension : dimensions) {
      address += (dimension.size - 1) * dimension.stride;
    }
    return address;
  }
};

/// A position in the stream of elements that a pattern sends or receives.
class Cursor {
 public:
  Cursor(const Pattern& pattern, int64_t position) : pattern_(pattern), address_(pattern.offset) {
    for (int level = 3; level >= 0; --level) {
      const Dimension& dimension = pattern.dimensions[level];
      index_[level] = position % dimension.size;
      address_ += index_[level] * dimension.stride;
      position /= dimension.size;
    }
  }

  /// Passes over `count` elements, calling `visit(address, length, done)` for each contiguous
  /// burst, where `done` of the elements came before it.
  template <typename Visit>
  void advance(int64_t count, const Visit& visit) {
    for (int64_t done = 0; done < count;) {
      const int64_t length = std::min(count - done, pattern_.dimensions[3].size - index_[3]);
      visit(address_, length, done);
      done += length;
      address_ += length;
      index_[3] += length;
      carry();
    }
  }

 private:
  void carry() {
    const auto& dimensions = pattern_.dimensions;
    for (int level = 3; level > 0 && index_[level] == dimensions[level].size; --level) {
      address_ += dimensions[level - 1].stride - index_[level] * dimensions[level].stride;
      index_[level] = 0;
      ++index_[level - 1];
    }
  }

  Pattern pattern_;
  std::array<int64_t, 4> index_{};
  int64_t address_;
};

}  // namespace gemmbench::aie
