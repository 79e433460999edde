#include "backends/aie/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "backends/aie/legality.h"

namespace gemmbench::aie {
namespace {

/// The length of equal chunks, whole `step`s and at most `most`, that cover `size` with little
/// padding. One more chunk is worth it if it saves a step.
int64_t balanced_chunk(int64_t size, int64_t step, int64_t most) {
  constexpr int64_t extra_chunks_tried = 4;
  const int64_t steps = std::max<int64_t>(1, ceil_div(size, step));
  const int64_t fewest = ceil_div(steps, most / step);
  const int64_t most_chunks = fewest == 1 ? 1 : fewest + extra_chunks_tried;
  int64_t best = 0;
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int64_t chunks = fewest; chunks <= most_chunks; ++chunks) {
    const int64_t length = ceil_div(steps, chunks);
    const int64_t cost = 2 * (chunks * length - steps) + (chunks - fewest);
    if (cost < best_cost) {
      best = length;
      best_cost = cost;
    }
  }
  return best * step;
}

/// The largest chunk that the shim's descriptors and the buffers allow with `kind`'s tiles.
Tile largest_chunk(const LaunchKind& kind, const Shape& shape, const TypeSplit& split) {
  const int64_t input_bytes = kind.element_bytes(Role::a);
  const int64_t output_bytes = kind.element_bytes(Role::c);
  const int64_t max_stride_bytes = shim_max_stride_words * word_bytes;
  const int64_t row_pair = 2 * kind.step_rows();

  // From one step to the next, B's descriptor strides over a step's columns of the whole depth.
  const int64_t most_k = std::min({max_stride_bytes / (kind.step_columns() * input_bytes),
                                   max_buffer_bytes / (row_pair * input_bytes), max_i8_depth});
  const int64_t k = balanced_chunk(shape.k, kind.tile.k, most_k);

  // From one row block to the next, C's descriptor strides over a step's rows of the whole width.
  const int64_t most_n = std::min(
      {shim_max_iterations * kind.step_columns(),
       max_stride_bytes / (kind.step_rows() * output_bytes), max_buffer_bytes / (k * input_bytes),
       // Row-major B strides over a tile's depth of the whole width.
       max_stride_bytes / ((kind.b_transposed ? 1 : kind.tile.k) * input_bytes)});
  const int64_t n = balanced_chunk(shape.n, kind.step_columns(), most_n);

  const int64_t row_bytes = std::max(k * input_bytes, n * output_bytes);
  const int64_t most_m = round_down(max_buffer_bytes / row_bytes, row_pair) / split.a_pieces;
  // The two rows of a complex number stay in one chunk.
  const int64_t m_step = round_down(row_pair / split.a_pieces, split.parts);
  const int64_t m =
      shape.m <= most_m ? std::max<int64_t>(1, shape.m) : balanced_chunk(shape.m, m_step, most_m);
  return {m, n, k};
}

/// Ranks tilings. Unlike the time bound, it charges for what makes small tiles slow in practice.
double estimated_s(const Array& array, const LaunchKind& kind) {
  // A core loads and stores its tile of C for each tile along K, 32 bytes a cycle.
  constexpr double core_bytes_per_cycle = 32;
  // A DRAM burst costs about one cache line more than it carries.
  constexpr double burst_overhead_bytes = 64;

  const auto as_double = [](int64_t value) { return static_cast<double>(value); };
  const Tile& tile = kind.tile;
  const double tile_macs = as_double(tile.m * tile.n * tile.k);
  const double core_cycles = tile_macs / as_double(array.unit(kind.input)->macs_per_cycle) +
                             2 * as_double(kind.tile_bytes(Role::c)) / core_bytes_per_cycle;
  // A stream carries one word a cycle.
  const double stream_cycles = as_double(
      std::max(kind.rows_per_feed() * kind.tile_bytes(Role::a), kind.tile_bytes(Role::b)) /
      word_bytes);
  const double tiles_per_core = macs(kind) / tile_macs / as_double(core_rows * kind.columns);
  const double array_s = tiles_per_core * std::max(core_cycles, stream_cycles) / array.clock_hz;

  double traffic = 0;
  for (const Role role : {Role::a, Role::b, Role::c}) {
    const bool along_n = role == Role::c || (role == Role::b && !kind.b_transposed);
    const int64_t burst = (along_n ? tile.n : tile.k) * kind.element_bytes(role);
    traffic += dram_bytes(kind, role) * (1 + burst_overhead_bytes / as_double(burst));
  }
  return launch_overhead_s + std::max(array_s, traffic / array.dram_bytes_per_s);
}

/// Every power-of-two tile that fits a core, on every number of columns.
std::vector<LaunchKind> candidates(const Array& array, Format input) {
  const Tile& granule = array.unit(input)->granule;
  std::vector<LaunchKind> kinds;
  for (int64_t columns = 1; columns <= array.columns; columns *= 2) {
    for (int64_t m = granule.m; m <= max_tile_side; m *= 2) {
      for (int64_t n = granule.n; n <= max_tile_side; n *= 2) {
        for (int64_t k = granule.k; k <= max_tile_side; k *= 2) {
          kinds.push_back({.input = input, .columns = columns, .tile = {m, n, k}});
        }
      }
    }
  }
  std::erase_if(kinds, [](const LaunchKind& kind) { return l1_bytes(kind) > l1_capacity_bytes; });
  return kinds;
}

}  // namespace

Schedule plan_schedule(const Array& array, const Problem& problem, bool b_transposed) {
  Schedule schedule(problem, {});
  Tiling best;
  double best_s = std::numeric_limits<double>::infinity();
  for (LaunchKind& kind : candidates(array, schedule.split.piece)) {
    kind.b_transposed = b_transposed;
    schedule.tiling = {kind.columns, kind.tile, largest_chunk(kind, schedule.shape, schedule.split),
                       b_transposed};
    double seconds = 0;
    for (const LaunchKind& pass : schedule.passes()) {
      seconds += schedule.chunks() * estimated_s(array, pass);
    }
    if (seconds < best_s) {
      best = schedule.tiling;
      best_s = seconds;
    }
  }
  schedule.tiling = best;
  return schedule;
}

Schedule fit_schedule(const Problem& problem, const Tile& size, Format input, bool b_transposed) {
  Schedule schedule(problem, {});
  const TypeSplit& split = schedule.split;
  if (split.piece != input) {
    throw Unsupported(fmt::format("a plan for {} needs a binary for {}, not {}", types_of(problem),
                                  info(split.piece).name, info(input).name));
  }
  const int64_t rows = round_down(size.m / split.a_pieces, split.parts);
  if (rows == 0 || size.k % split.parts != 0) {
    throw Unsupported(fmt::format("the binary's {}x{} of A cannot hold the pieces of {}", size.m,
                                  size.k, to_string(problem.a.type)));
  }
  schedule.tiling = {.tile = size,
                     .chunk = {rows, size.n, size.k},
                     .b_transposed = b_transposed,
                     .fixed_rows = size.m};
  return schedule;
}

void record_legality(const Array& array, const Problem& problem, Facts& facts) {
  const std::vector<std::string> reasons = illegal_reasons(array, problem);
  facts.number("legal_as_is", reasons.empty() ? 1 : 0);
  if (!reasons.empty()) {
    facts.text("illegal_reason", fmt::format("{}", fmt::join(reasons, "; ")));
  }
}

void record_host_side(const Problem& problem, const Schedule& schedule, Facts& facts) {
  facts.text("plan", describe_host_side(schedule, problem));
  facts.number("launches", schedule.launches());
  facts.number("waste", schedule.waste());
}

void record_schedule(const Array& array, const Problem& problem, const Schedule& schedule,
                     Facts& facts) {
  const LaunchKind kind = schedule.passes().front();
  facts.text("plan", describe(schedule, problem));
  const std::pair<const char*, double> figures[] = {
      {"launches", schedule.launches()},
      {"waste", schedule.waste()},
      {"time_bound_s", time_bound_s(array, schedule)},
      {"local_memory_bytes", l1_bytes(kind)},
      {"l2_bytes", l2_bytes(kind)},
  };
  for (const auto& [column, value] : figures) {
    facts.number(column, value);
  }
}

}  // namespace gemmbench::aie
