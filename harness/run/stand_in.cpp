#include "harness/run/stand_in.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "harness/gemm/multiples.h"

namespace gemmbench {
namespace {

struct Side {
  int64_t size;
  int64_t tile;
  int64_t least_tiles;

  int64_t whole_tiles() const { return size / tile; }
  int64_t padded() const { return round_up(size, tile); }
  /// How many times over it holds the least that it must keep.
  double excess() const {
    return static_cast<double>(whole_tiles()) / static_cast<double>(least_tiles);
  }
  void halve() { size = std::max(whole_tiles() / 2, least_tiles) * tile + size % tile; }
};

Shape shrunk(const Problem& problem, std::array<int64_t, 3> tile, double budget_flops,
             int64_t least_steps) {
  // Steps of 32 keep scale blocks whole, and rows as well aligned as they were.
  constexpr int64_t alignment = 32;
  std::array<Side, 4> sides = {{{problem.batch, 1, 2},
                                {problem.m, std::lcm(tile[0], alignment), 1},
                                {problem.n, std::lcm(tile[1], alignment), 1},
                                {problem.k, std::lcm(tile[2], alignment), least_steps}}};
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

/// K keeps four steps, so that a pipeline of three stages fills and drains.
constexpr int64_t least_k_steps = 4;

/// The axis with fewer outputs, each with the same distance to the nearer edge.
SpatialAxis with_outputs(SpatialAxis axis, int64_t outputs) {
  axis.input -= (axis.output() - outputs) * axis.stride;
  return axis;
}

/// Enough outputs for both borders and a position that touches neither.
int64_t least_outputs(const SpatialAxis& axis) {
  const int64_t border = ceil_div(axis.pad, axis.stride);
  return std::min(axis.output(), std::max<int64_t>(2 * border + 1, 2));
}

/// The pixels of all images, as the implicit product counts them.
int64_t pixels_of(const Convolution& convolution) {
  const bool of_input = convolution.direction == Direction::backward_data;
  return convolution.images * (of_input ? convolution.input() : convolution.output()).pixels();
}

/// In NCHW, this decides how many pixels a kernel can load at once.
int64_t image_alignment(const Convolution& convolution) {
  return std::gcd(pixels_of(convolution) / convolution.images, 16);
}

/// Chooses the images, height and width that come nearest to `wanted` pixels with its remainder by
/// the tile. Images keep their alignment too and, where it costs little, so do rows.
Convolution with_pixels(const Convolution& full, int64_t wanted, int64_t tile) {
  constexpr int64_t choices = 32;
  constexpr int64_t row_alignment = 8;
  Convolution trial = full;
  trial.axes[0] = with_outputs(full.axes[0], least_outputs(full.axes[0]));
  const auto flaws = [&](const Convolution& candidate) {
    const int64_t pixels = pixels_of(candidate);
    const int64_t cut = full.axes[2].input - candidate.axes[2].input;
    const bool keeps_remainder = pixels % tile == wanted % tile;
    const bool far_off = pixels < std::min(wanted, tile) || pixels > 4 * wanted;
    return std::tuple(far_off, !keeps_remainder,
                      image_alignment(candidate) != image_alignment(full), pixels > wanted,
                      cut % row_alignment != 0, std::abs(pixels - wanted));
  };
  const auto options = [&](const SpatialAxis& axis) {
    return std::min(choices, axis.output() - least_outputs(axis) + 1);
  };
  Convolution best = full;
  for (trial.images = std::min<int64_t>(full.images, 2);
       trial.images <= std::min(full.images, choices); ++trial.images) {
    for (int64_t row = 0; row < options(full.axes[1]); ++row) {
      trial.axes[1] = with_outputs(full.axes[1], least_outputs(full.axes[1]) + row);
      for (int64_t column = 0; column < options(full.axes[2]); ++column) {
        trial.axes[2] = with_outputs(full.axes[2], least_outputs(full.axes[2]) + column);
        if (best == full || flaws(trial) < flaws(best)) {
          best = trial;
        }
      }
    }
  }
  return best;
}

}  // namespace

Shape stand_in_shape(const Problem& problem, std::array<int64_t, 3> tile, double budget_flops) {
  return shrunk(problem, tile, budget_flops, least_k_steps);
}

Problem stand_in_convolution(const Problem& problem, std::array<int64_t, 3> tile,
                             double budget_flops) {
  Convolution convolution = problem.convolution.value();
  const bool for_weights = convolution.direction == Direction::backward_weights;
  // Every tap stays, so what shrinks is the product of one tap.
  const int64_t taps = convolution.filter().pixels();
  Problem one_tap{.batch = problem.batch, .m = problem.m, .n = problem.n, .k = problem.k};
  (for_weights ? one_tap.n : one_tap.k) /= taps;
  const Shape shape = shrunk(one_tap, tile, budget_flops / static_cast<double>(taps),
                             for_weights ? least_k_steps : ceil_div(least_k_steps, taps));
  if (const int64_t pixels = for_weights ? shape.k : shape.m; pixels < pixels_of(convolution)) {
    convolution = with_pixels(convolution, pixels, tile[for_weights ? 2 : 0]);
  }
  const bool forward = convolution.direction == Direction::forward;
  convolution.groups = shape.batch;
  convolution.in_channels = shape.batch * (forward ? shape.k : shape.n);
  convolution.out_channels = shape.batch * (for_weights ? shape.m : (forward ? shape.n : shape.k));
  return convolution_problem(convolution, problem);
}

}  // namespace gemmbench
