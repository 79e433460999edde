#include "harness/run/shape_search.h"

#include <algorithm>
#include <array>
#include <set>

namespace gemmbench {
namespace {

using Side = int64_t Shape::*;

/// For each power of two: that, one more, and that with the remainder that `size` leaves by it.
std::set<int64_t> likely_sizes(int64_t size) {
  std::set<int64_t> sizes;
  for (int64_t tile = 1; tile < size; tile *= 2) {
    sizes.insert({tile, tile + 1, tile + size % tile});
  }
  sizes.erase(sizes.lower_bound(size), sizes.end());
  return sizes;
}

class Search {
 public:
  Search(const Shape& start, const std::function<bool(const Shape&)>& fails)
      : best_(start), fails_(fails) {}

  Shape run() {
    std::array<Side, 4> sides{&Shape::batch, &Shape::k, &Shape::m, &Shape::n};
    for (Shape before{-1}; before != best_;) {
      before = best_;
      // The longest first, since that makes all later trials cheapest.
      std::ranges::stable_sort(sides, std::greater(), [&](Side side) { return best_.*side; });
      std::ranges::for_each(sides, [&](Side side) { shrink(side); });
    }
    return best_;
  }

 private:
  void shrink(Side side) {
    int64_t passing = 0;
    for (const int64_t size : likely_sizes(best_.*side)) {
      if (moves_to(side, size)) {
        break;
      }
      passing = size;
    }
    while (best_.*side - passing > 1) {
      const int64_t middle = (passing + best_.*side) / 2;
      passing = moves_to(side, middle) ? passing : middle;
    }
  }

  bool moves_to(Side side, int64_t size) {
    Shape shape = best_;
    shape.*side = size;
    if (!tried_.insert({shape.batch, shape.m, shape.n, shape.k}).second || !fails_(shape)) {
      return false;
    }
    best_ = shape;
    return true;
  }

  Shape best_;
  const std::function<bool(const Shape&)>& fails_;
  std::set<std::array<int64_t, 4>> tried_;
};

}  // namespace

Shape smallest_failing_shape(const Shape& start, const std::function<bool(const Shape&)>& fails) {
  return Search(start, fails).run();
}

}  // namespace gemmbench
