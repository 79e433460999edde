#pragma once

#include "backends/aie/schedule.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// The most bytes in one buffer of a launch. The driver pins these buffers; at this size a launch
/// still moves data for several times as long as it takes to start.
constexpr int64_t max_buffer_bytes = 32 << 20;

/// The legal schedule that is estimated to be fastest. Throws Unsupported as split_types does.
Schedule plan_schedule(const Array& array, const Problem& problem, bool b_transposed = true);

/// The schedule for a binary that exists already, of that `size` and `input` format. Throws
/// Unsupported if the problem's pieces do not fit it.
Schedule fit_schedule(const Problem& problem, const Tile& size, Format input, bool b_transposed);

/// Records whether `problem` is legal as it stands, and every reason if not.
void record_legality(const Array& array, const Problem& problem, Facts& facts);
/// Records the plan in words, its launches and waste: all that holds whoever chooses the tiles.
void record_host_side(const Problem& problem, const Schedule& schedule, Facts& facts);
/// Records the plan in words, its launches, waste, time bound and memory use.
void record_schedule(const Array& array, const Problem& problem, const Schedule& schedule,
                     Facts& facts);

}  // namespace gemmbench::aie
