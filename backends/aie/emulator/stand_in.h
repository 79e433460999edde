#pragma once

#include <optional>

#include "backends/aie/schedule.h"

namespace gemmbench::aie {

/// A smaller shape that, under the same tiling, runs each kind of launch of `schedule` at its full
/// size; nothing if the problem is within the emulation budget or is one chunk already. Each side
/// keeps its remainder by the tile.
std::optional<Shape> stand_in_shape(const Problem& problem, const Schedule& schedule);

}  // namespace gemmbench::aie
