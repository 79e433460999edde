#include "harness/run/stand_in.h"

#include <algorithm>
#include <numeric>

namespace gemmbench {
namespace {

struct Side {
  int64_t size;
  int64_t tile;
  int64_t least_tiles;

  int64_t whole_tiles() const { return size / tile; }
  int64_t padded() const { return (size + tile - 1) / tile * tile; }
  /// How many times over it holds the least that it must keep.
  double excess() const {
    return static_cast<double>(whole_tiles()) / static_cast<double>(least_tiles);
  }
  void halve() { size = std::max(whole_tiles() / 2, least_tiles) * tile + size % tile; }
};

}  // namespace

Shape stand_in_shape(const Problem& problem, std::array<int64_t, 3> tile, double budget_flops) {
  // Steps of 32 keep scale blocks whole, and rows as well aligned as they were.
  constexpr int64_t alignment = 32;
  // K keeps four steps, so that a pipeline of three stages fills and drains.
  std::array<Side, 4> sides = {{{problem.batch, 1, 2},
                                {problem.m, std::lcm(tile[0], alignment), 1},
                                {problem.n, std::lcm(tile[1], alignment), 1},
                                {problem.k, std::lcm(tile[2], alignment), 4}}};
  const auto cost = [&] {
    Problem padded = problem;
    padded.batch = sides[0].size;
    padded.m = Side{sides[1].size, tile[0]}.padded();
    padded.n = Side{sides[2].size, tile[1]}.padded();
    padded.k = Side{sides[3].size, tile[2]}.padded();
    return flops(padded);
  };
  while (cost() > budget_flops) {
    Side& largest = *std::ranges::max_element(sides, {}, &Side::excess);
    if (largest.excess() <= 1) {
      break;
    }
    largest.halve();
  }
  return {sides[0].size, sides[1].size, sides[2].size, sides[3].size};
}

}  // namespace gemmbench
