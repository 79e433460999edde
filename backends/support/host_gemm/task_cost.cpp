#include "backends/support/host_gemm/task_cost.h"

#include <algorithm>
#include <numeric>

#include "backends/support/host_gemm/loader.h"

namespace gemmbench::host_gemm {
namespace {

// Cycles for a cache line, fitted on 16 cores of an Emerald Rapids with cold caches.
constexpr double pack_cycles = 40;
constexpr double memory_cycles = 25;
constexpr double shared_cycles = 12;  ///< if another core has read it already
constexpr double kept_cycles = 10;    ///< of sums, to L2 and back

// Cycles for a chunk of one line times a chunk of another.
constexpr double vector_cycles = 0.8;
constexpr double amx_cycles = 0.15;

constexpr double task_start_cycles = 2000;
constexpr double barrier_cycles = 5000;
/// How much longer the slowest core may take, which only smaller tasks can even out.
constexpr double unevenness = 0.6;

double pack_block_cycles(const Problem& problem, Role packed, const Blocking& plan) {
  const double cache_lines = 1.0 * plan.block_lines * plan.slice_chunks;
  if (!runs_across_lines(problem, packed)) {
    return cache_lines * pack_cycles;
  }
  // Hardware prefetches past the end of each run. That is waste, unless all blocks are read at
  // once. A sweep does so little else that it must also wait for each run to get going.
  const double run_bytes = plan.block_lines * info(problem.operand(packed).type.element).bits / 8.0;
  if (plan.sweeps) {
    return cache_lines * memory_cycles * (1 + 1024 / run_bytes);
  }
  const double wasted_bytes = plan.tasks / plan.ranges <= plan.threads ? 64 : 256;
  return cache_lines * pack_cycles * (1 + wasted_bytes / run_bytes);
}

double stream_line_cycles(const Blocking& plan) {
  constexpr int64_t shared_cache_lines = (8 << 20) / 64;
  if (plan.sweeps) {
    return 0;
  }
  const bool is_shared = plan.blocks > 1 && plan.streamed_lines * plan.chunks <= shared_cache_lines;
  return is_shared ? shared_cycles + memory_cycles / plan.blocks : memory_cycles;
}

double multiply_range_cycles(const Engine& engine, const Blocking& plan) {
  const double streaming = stream_line_cycles(plan);
  const double arithmetic = plan.block_lines * (uses_amx(engine) ? amx_cycles : vector_cycles);
  const double overlapped = std::max(streaming, arithmetic) + std::min(streaming, arithmetic) / 4;

  const double sums = 1.0 * plan.block_lines / chunk_words;
  const double kept = (ceil_div(plan.slice_chunks, plan.block_chunks) - 1) * sums * kept_cycles;
  // A run of C wastes a cache line at each end. The sums of a slice are written, read and added.
  const double output = (sums + 2) * memory_cycles * (plan.slices > 1 ? 3 : 1);

  const int64_t lines = round_up(plan.range_lines, plan.sweeps ? 1 : engine.strip_lines);
  return task_start_cycles + lines * (plan.slice_chunks * overlapped + kept + output);
}

/// A thread packs a block once for all its ranges, if the block holds all of its slice of K.
double packs_per_thread(const Blocking& plan, int64_t rounds) {
  const int64_t blocks = plan.tasks / plan.ranges;
  const double begun = blocks + plan.threads - std::gcd<int64_t>(blocks, plan.threads);
  return plan.has_whole_slice() ? std::min<double>(rounds, begun / plan.threads) : rounds;
}

}  // namespace

double estimate_cycles(const Problem& problem, Role packed, const Engine& engine,
                       const Blocking& plan) {
  const double pack = pack_block_cycles(problem, packed, plan);
  const double multiply = multiply_range_cycles(engine, plan);
  const int64_t rounds = ceil_div(plan.tasks, plan.threads);
  const double working = rounds * multiply + packs_per_thread(plan, rounds) * pack;
  const double waiting =
      plan.threads == 1 ? 0 : std::min(working * unevenness, (multiply + pack) / 2);
  return working + waiting + (plan.slices > 1 ? barrier_cycles : 0);
}

}  // namespace gemmbench::host_gemm
