#include "backends/support/host_gemm/blocking.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/support/host_gemm/loader.h"
#include "backends/support/host_gemm/task_cost.h"

namespace gemmbench::host_gemm {
namespace {

/// Half of L2 holds the packed block; strips and sums pass through the rest.
int64_t block_budget_words() {
  static const int64_t words = [] {
    int64_t l2_bytes = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
    l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    return std::clamp<int64_t>(l2_bytes > 0 ? l2_bytes : 512 << 10, 256 << 10, 2 << 20) / 2 / 4;
  }();
  return words;
}

/// The size of equal parts of `total`, each a multiple of `unit` and about `limit` at most.
int64_t even_part(int64_t total, int64_t limit, int64_t unit) {
  return round_up(ceil_div(total, ceil_div(total, limit)), unit);
}

/// Waking a thread costs about as much as this many multiply-adds of words.
constexpr double work_per_thread = 300'000;

int useful_threads(const Problem& problem, const Blocking& plan, int threads) {
  // Reading a word or writing a result takes as long as multiplying by about 8 lines.
  const double packed = plan.packed_lines + 8;
  const double streamed = plan.streamed_lines + 8;
  const double work = problem.batch * packed * streamed * (plan.chunks * chunk_words + 8);
  return static_cast<int>(std::clamp<double>(work / work_per_thread, 1, std::max(threads, 1)));
}

bool is_mostly_packing(const Problem& problem, Role packed, const Blocking& plan) {
  return runs_across_lines(problem, packed) && plan.streamed_lines <= band_lines &&
         plan.packed_lines >= 64;
}

int64_t most_block_lines(const Problem& problem, Role packed, const Blocking& plan) {
  if (plan.sweeps) {
    // Long runs matter more than keeping the sums in L1.
    constexpr int64_t most_sums = 32 << 10;
    return std::min<int64_t>(most_sums / plan.streamed_lines / sweep_width * sweep_width, max_run);
  }
  // With 256 lines, a streamed word serves enough products to come from memory unnoticed. If there
  // is little to stream, packing is the work, and it wants long runs.
  return is_mostly_packing(problem, packed, plan) ? max_run : 256;
}

int64_t most_block_chunks(const Problem& problem, Role packed, const Engine& engine,
                          const Blocking& plan) {
  if (plan.sweeps) {
    return plan.slice_chunks;
  }
  const int64_t budget = block_budget_words() / (is_mostly_packing(problem, packed, plan) ? 4 : 1);
  // AMX's strip, and the next that is being prefetched, are large enough to count.
  return uses_amx(engine)
             ? budget * 5 / 4 / ((plan.block_lines + 2 * engine.strip_lines) * engine.chunk_size)
             : budget / (plan.block_lines * engine.chunk_size);
}

/// Long lines are long runs already, and with more to multiply, memory is not the limit.
bool should_spread(const Problem& problem, Role packed, const Engine& engine,
                   const Blocking& plan) {
  const Role streamed = packed == Role::a ? Role::b : Role::a;
  const int64_t line_bytes = problem.k * info(problem.operand(streamed).type.element).bits / 8;
  return !uses_amx(engine) && !plan.sweeps && plan.has_whole_k() && plan.block_lines <= 4 &&
         line_bytes <= prefetch_bytes && is_one_piece(problem, streamed);
}

/// Looks for the cheapest way to cut a product into tasks.
class Search {
 public:
  Search(const Problem& problem, Role packed, const Engine& engine)
      : problem_(problem),
        packed_(packed),
        engine_(engine),
        // Slices and blocks along K hold whole blocks of scales.
        chunk_unit_(ceil_div(std::max({problem.a.type.block, problem.b.type.block, 1}),
                             engine.chunk_length)) {}

  Blocking run(Blocking plan) {
    for (int slices = 1; slices <= plan.threads; ++slices) {
      if (slices == 1 ||
          (plan.threads % slices == 0 && can_slice(plan, slices) && has_room(plan, slices))) {
        plan.slice_chunks =
            std::min(plan.chunks, round_up(ceil_div(plan.chunks, slices), chunk_unit_));
        plan.slices = ceil_div(plan.chunks, plan.slice_chunks);
        try_blocks(plan);
      }
    }
    return best_;
  }

 private:
  /// The sums of all slices must be small beside the operands, or else stay in L2.
  static bool can_slice(const Blocking& plan, int64_t slices) {
    const double operand_words =
        1.0 * (plan.packed_lines + plan.streamed_lines) * plan.chunks * chunk_words;
    const double sums = 1.0 * round_up(plan.packed_lines, chunk_words) * plan.streamed_lines;
    const double cached_words = plan.threads * block_budget_words() / 2.0;
    return slices * sums <= std::max(operand_words / 16, cached_words) && plan.chunks >= 8 * slices;
  }

  /// Those sums are kept for every batch, and broadcast operands take less memory than their sizes
  /// suggest. Scratch memory must not outgrow what the operands really take.
  bool has_room(const Blocking& plan, int64_t slices) const {
    constexpr double bytes_per_thread = 2 << 20;
    const double row_bytes = 4.0 * (plan.packed_lines * engine_.sum_words + 2 * chunk_words);
    const double rows = 1.0 * problem_.batch * (plan.streamed_lines + engine_.strip_lines);
    const double operand_bytes = data_bytes(problem_, Role::a) + data_bytes(problem_, Role::b);
    return slices * rows * row_bytes <= std::max(operand_bytes, plan.threads * bytes_per_thread);
  }

  void try_blocks(Blocking plan) {
    const int64_t unit = plan.sweeps ? sweep_width : engine_.shapes[engine_.shape_count - 1].lines;
    const int64_t most =
        std::min(most_block_lines(problem_, packed_, plan), round_up(plan.packed_lines, unit));
    for (int64_t limit = most; limit >= unit; limit -= unit) {
      plan.block_lines = std::min(plan.packed_lines, limit);
      plan.blocks = ceil_div(plan.packed_lines, plan.block_lines);
      // Of the sizes that give this many blocks, the smallest leaves the last one fullest.
      if (limit == even_part(plan.packed_lines, limit, unit)) {
        const int64_t chunks =
            std::max(most_block_chunks(problem_, packed_, engine_, plan), chunk_unit_);
        plan.block_chunks =
            std::min(plan.slice_chunks, even_part(plan.slice_chunks, chunks, chunk_unit_));
        try_ranges(plan);
      }
    }
  }

  void try_ranges(Blocking plan) {
    // Sums wait in scratch memory between blocks along K: 2 MiB of them at most.
    const int64_t longest =
        plan.has_whole_slice() ? plan.streamed_lines : (512 << 10) / round_up(plan.block_lines, 16);
    const int64_t fewest = ceil_div(plan.streamed_lines, longest);
    const int64_t others = plan.slices * problem_.batch * plan.blocks;
    const int64_t multiple = plan.threads / std::gcd<int64_t>(others, plan.threads);
    try_range_count(plan, fewest);
    // These give every thread the same number of tasks.
    for (int64_t each = 1; each <= 16 && !plan.sweeps; ++each) {
      try_range_count(plan, round_up(fewest, multiple) + (each - 1) * multiple);
    }
  }

  void try_range_count(Blocking plan, int64_t ranges) {
    // A range is whole strips, and whole cells of codes that are packed across lines.
    plan.range_lines = std::min(plan.streamed_lines, round_up(ceil_div(plan.streamed_lines, ranges),
                                                              std::lcm(engine_.strip_lines, 4)));
    plan.ranges = ceil_div(plan.streamed_lines, plan.range_lines);
    plan.tasks = plan.slices * problem_.batch * plan.blocks * plan.ranges;
    plan.threads = static_cast<int>(std::min<int64_t>(plan.threads, plan.tasks));
    if (const double cycles = estimate_cycles(problem_, packed_, engine_, plan);
        cycles < least_cycles_) {
      least_cycles_ = cycles;
      best_ = plan;
    }
  }

  const Problem& problem_;
  Role packed_;
  const Engine& engine_;
  int64_t chunk_unit_;
  Blocking best_{};
  double least_cycles_ = INFINITY;
};

}  // namespace

Role choose_packed(const Problem& problem, int threads) {
  // An operand that runs across its lines is already in the order of a panel, but not of a strip.
  const bool a_across = runs_across_lines(problem, Role::a);
  const bool b_across = runs_across_lines(problem, Role::b);
  if (a_across != b_across) {
    return a_across ? Role::a : Role::b;
  }
  // Sums come out contiguous along the packed lines. With a short K, it pays if C is too.
  const bool b_suits_c = problem.c.col_stride <= problem.c.row_stride;
  const int64_t fewer = std::min(problem.m, problem.n);
  const bool short_k = problem.k <= 128 && fewer >= 64;
  // So it does if a thread's own part of that operand is no more to pack than the other would be.
  const int64_t own_lines =
      (b_suits_c ? problem.n : problem.m) * problem.batch / std::max(threads, 1);
  const bool packs_no_more = fewer >= 64 && own_lines <= std::min<int64_t>(fewer, 256);
  if (short_k || packs_no_more || problem.m == problem.n) {
    return b_suits_c ? Role::b : Role::a;
  }
  return (problem.m < problem.n) != a_across ? Role::a : Role::b;
}

Blocking plan_blocking(const Problem& problem, Role packed, const Engine& engine, int threads) {
  Blocking plan{};
  plan.packed_lines = packed == Role::a ? problem.m : problem.n;
  plan.streamed_lines = packed == Role::a ? problem.n : problem.m;
  // K = 0 gets one chunk of zeros.
  plan.chunks = std::max<int64_t>(1, ceil_div(problem.k, engine.chunk_length));
  plan.threads = useful_threads(problem, plan, threads);

  plan.sweeps = plan.streamed_lines < band_lines && plan.packed_lines >= sweep_width &&
                can_sweep(problem, packed, engine);

  plan = Search(problem, packed, engine).run(plan);
  plan.spreads = should_spread(problem, packed, engine, plan);
  return plan;
}

}  // namespace gemmbench::host_gemm
