#include "backends/aie/emulator/stand_in.h"

#include <algorithm>

namespace gemmbench::aie {
namespace {

// About a tenth of a second for each run of the schedule.
constexpr double budget_macs = 4e9;
constexpr double budget_bytes = 64 << 20;
constexpr double budget_launches = 1024;

bool within_budget(const Schedule& schedule) {
  double bytes = 0;
  for (const LaunchKind& kind : schedule.passes()) {
    for (const Role role : {Role::a, Role::b, Role::c}) {
      bytes += schedule.chunks() * static_cast<double>(kind.buffer_bytes(role));
    }
  }
  return schedule.array_macs() <= budget_macs && bytes <= budget_bytes &&
         schedule.launches() <= budget_launches;
}

/// The longest side up to `most` that has the remainder of `side` by `step`.
int64_t shortened(int64_t side, int64_t most, int64_t step) {
  if (side <= most || most < step) {
    return std::min(side, most);
  }
  return side - round_up(side - most, step);
}

}  // namespace

std::optional<Shape> stand_in_shape(const Problem& problem, const Schedule& schedule) {
  if (within_budget(schedule)) {
    return std::nullopt;
  }
  const Shape& full = schedule.shape;
  const Tile& chunk = schedule.tiling.chunk;
  const Tile& tile = schedule.tiling.tile;
  const auto of_chunks = [&](int64_t count) {
    return Shape{std::min(full.batch, count), shortened(full.m, count * chunk.m, tile.m),
                 shortened(full.n, count * chunk.n, tile.n),
                 shortened(full.k, count * chunk.k, tile.k)};
  };

  // One chunk, and a second along each axis where the budget allows: that checks the seam too.
  Schedule smaller = schedule;
  smaller.shape = of_chunks(1);
  for (const auto side : {&Shape::batch, &Shape::k, &Shape::m, &Shape::n}) {
    Schedule longer = smaller;
    longer.shape.*side = of_chunks(2).*side;
    if (within_budget(longer)) {
      smaller = longer;
    }
  }
  const int parts = schedule.split.parts;
  const Shape shape{smaller.shape.batch, smaller.shape.m / parts, smaller.shape.n,
                    smaller.shape.k / parts};
  return shape == problem.shape() ? std::nullopt : std::optional(shape);
}

}  // namespace gemmbench::aie
