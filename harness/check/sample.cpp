#include "harness/check/sample.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "harness/check/convolution/sampled_convolution.h"

namespace gemmbench::check {
namespace {

/// Below this, a launch costs next to nothing, and each fill can have the edges to itself.
constexpr double small_flops = 0x1p19;
constexpr int64_t least_shared_elements = 128;

/// Rows and columns for a fill, out of those available: a square, or as near as they allow.
std::pair<int64_t, int64_t> sample_size(int64_t side, int64_t rows, int64_t cols) {
  const int64_t longest = std::max<int64_t>(64, side);
  cols = std::min({cols, longest, side * side / std::min(rows, side)});
  return {std::min({rows, longest, side * side / cols}), cols};
}

int64_t fills_per_launch(const Operands& operands, int64_t fills) {
  const Problem& problem = operands.problem;
  const bool shares = flops(problem) > small_flops && !operands.has_repeated_line();
  for (int64_t share = shares ? fills : 1; share > 1; --share) {
    const int64_t rows = std::min<int64_t>(problem.m / share, 64);
    const int64_t cols = std::min<int64_t>(problem.n / share, 64);
    if (std::min(rows, cols) >= 2 && rows * cols >= least_shared_elements) {
      return share;
    }
  }
  return 1;
}

Round plan_round(const Operands& operands, std::span<const Fill> fills, Random& random) {
  const Problem& problem = operands.problem;
  const int64_t share = std::ssize(fills);
  Round round;
  int64_t all_rows = 0;
  int64_t all_cols = 0;
  for (const Fill fill : fills) {
    const int64_t side = fill == Fill::normal ? 32 : 16;
    const auto [rows, cols] = sample_size(side, problem.m / share, problem.n / share);
    const int64_t batches = std::clamp<int64_t>(side * side / (rows * cols), 3, 16);
    round.push_back({fill, choose_indices(problem.batch, std::min(batches, problem.batch), random),
                     std::vector<int64_t>(rows), std::vector<int64_t>(cols)});
    all_rows += rows;
    all_cols += cols;
  }
  const auto deal = [&](std::vector<int64_t> Sample::* lines, int64_t extent, int64_t count) {
    std::vector<int64_t> chosen = choose_indices(extent, count, random);
    // Kernels have code of their own for the last tile, so every fill gets a line near the end.
    auto next = chosen.begin();
    for (int64_t i = 1; i < share; ++i) {
      next += std::ssize(round[i - 1].*lines);
      std::ranges::replace(chosen, extent - 1 - i, int64_t{*next});
      *next = extent - 1 - i;
    }
    // The NaN fill ends with the line before that one, to see a NaN leak into its neighbour.
    const size_t least_lines = share > 1 ? 2 : 3;
    if (fills.back() == Fill::special && (round.back().*lines).size() >= least_lines) {
      std::ranges::replace(chosen, extent - 1 - share, int64_t{chosen.back()});
      chosen.back() = extent - 1 - share;
    }
    next = chosen.begin();
    for (Sample& sample : round) {
      std::ranges::generate(sample.*lines, [&] { return *next++; });
    }
  };
  deal(&Sample::rows, problem.m, all_rows);
  deal(&Sample::cols, problem.n, all_cols);
  return round;
}

}  // namespace

std::vector<int64_t> choose_indices(int64_t extent, int64_t count, Random& random) {
  std::vector<int64_t> chosen;
  const auto offer = [&](int64_t index) {
    if (std::ssize(chosen) < count && index >= 0 && std::ranges::count(chosen, index) == 0) {
      chosen.push_back(index);
    }
  };
  offer(0);
  offer(extent - 1);
  if (extent <= 2 * count) {
    std::ranges::for_each(random.permutation(extent), offer);
  }
  while (std::ssize(chosen) < count) {
    const int64_t tile = int64_t{8} << random.below(6);
    offer(random.below(extent) / tile * tile - random.below(2));
    offer(random.below(extent));
  }
  return chosen;
}

std::vector<Round> plan_rounds(const Operands& operands, const std::vector<Fill>& fills,
                               Random& random) {
  if (operands.problem.convolution) {
    return plan_convolution_rounds(operands, fills, random);
  }
  const auto share = static_cast<size_t>(fills_per_launch(operands, std::ssize(fills)));
  std::vector<Round> rounds;
  for (std::span<const Fill> left = fills; !left.empty();) {
    const size_t taken = std::min(share, left.size());
    rounds.push_back(plan_round(operands, left.first(taken), random));
    left = left.subspan(taken);
  }
  return rounds;
}

std::vector<int64_t> index_range(int64_t first, int64_t end) {
  std::vector<int64_t> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

}  // namespace gemmbench::check
