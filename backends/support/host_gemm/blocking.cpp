#include "backends/support/host_gemm/blocking.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backends/support/host_gemm/loader.h"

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

/// Threads that share a block would each pack all of it, or else read short runs of it. With a
/// slice of K each they do neither, but their sums must be kept and added up.
int64_t choose_slices(const Problem& problem, const Blocking& plan, int64_t blocks) {
  const int64_t sharing = plan.threads / std::gcd<int64_t>(problem.batch * blocks, plan.threads);
  // Where packing is a small part of a thread's work, streaming whole lines is worth more.
  const bool packs_little = 8 * (plan.packed_lines / blocks) * sharing < plan.streamed_lines;
  if (packs_little || problem.batch * blocks >= 2 * plan.threads) {
    return 1;
  }
  const double operand_words =
      1.0 * (plan.packed_lines + plan.streamed_lines) * plan.chunks * chunk_words;
  const double sums = 1.0 * round_up(plan.packed_lines, chunk_words) * plan.streamed_lines;
  int64_t slices = sharing;
  while (slices > 1 && (sharing % slices != 0 || slices * sums > operand_words / 16 ||
                        plan.chunks < 8 * slices)) {
    --slices;
  }
  return slices;
}

/// Lines of up to this many chunks are cheap to stream past many blocks.
constexpr int64_t short_chunks = 128;

int64_t choose_block_lines(const Problem& problem, const Blocking& plan, int64_t blocks, int unit) {
  const int64_t threads = plan.threads / plan.slices;
  // A thread's packing takes about as long as its streaming if it has a quarter as many lines to
  // pack. Long lines come from memory each time that they are streamed, so they keep large blocks.
  const double balanced =
      std::sqrt(4.0 * threads * plan.packed_lines / plan.streamed_lines / problem.batch);
  while (plan.chunks <= short_chunks && blocks * std::numbers::sqrt2 < balanced &&
         blocks * unit < plan.packed_lines) {
    blocks *= 2;
  }
  if (plan.streamed_lines < std::min<int64_t>(4 * band_lines * plan.threads, plan.packed_lines) &&
      problem.batch < plan.threads) {
    blocks = round_up(blocks, threads);
  } else if (plan.streamed_lines < plan.packed_lines * threads) {
    // Packing a line costs more than streaming one, so threads do better with blocks of their own.
    blocks = std::max(blocks, std::min(threads / problem.batch, plan.packed_lines / 128));
  }
  return std::min(plan.packed_lines, round_up(ceil_div(plan.packed_lines, blocks), unit));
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

int64_t choose_range_lines(const Problem& problem, const Blocking& plan, int strip_lines) {
  const int64_t others = plan.slices * problem.batch * plan.blocks;
  // Sums wait in scratch memory between blocks along K: 2 MiB of them at most.
  const bool keeps_sums = !plan.has_whole_slice();
  const int64_t longest =
      keeps_sums ? (512 << 10) / round_up(plan.block_lines, 16) : plan.streamed_lines;
  // Several tasks a thread even out their speeds, but a task may have to pack its block again.
  const int64_t shortest = keeps_sums ? 1024 : 64;
  const int64_t for_balance = plan.threads == 1 ? 1 : ceil_div(16 * plan.threads, others);
  const int64_t ranges = std::max({int64_t{1}, ceil_div(plan.streamed_lines, longest),
                                   std::min(for_balance, plan.streamed_lines / shortest)});
  const int64_t multiple =
      others >= 8 * plan.threads ? 1 : plan.threads / std::gcd<int64_t>(others, plan.threads);
  // A range is whole strips, and whole cells of codes that are packed across lines.
  return round_up(ceil_div(plan.streamed_lines, round_up(ranges, multiple)),
                  std::lcm(strip_lines, 4));
}

/// Long lines are long runs already, and with more to multiply, memory is not the limit.
bool should_spread(const Problem& problem, Role packed, const Engine& engine,
                   const Blocking& plan) {
  const Role streamed = packed == Role::a ? Role::b : Role::a;
  const int64_t line_bytes = problem.k * info(problem.operand(streamed).type.element).bits / 8;
  return !uses_amx(engine) && !plan.sweeps && plan.has_whole_k() && plan.block_lines <= 4 &&
         line_bytes <= prefetch_bytes && is_one_piece(problem, streamed);
}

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

  // Slices and blocks along K hold whole blocks of scales.
  const int64_t unit =
      ceil_div(std::max({problem.a.type.block, problem.b.type.block, 1}), engine.chunk_length);
  const int64_t fewest_blocks =
      ceil_div(plan.packed_lines, most_block_lines(problem, packed, plan));
  const int64_t slices = choose_slices(problem, plan, fewest_blocks);
  plan.slice_chunks = std::min(plan.chunks, round_up(ceil_div(plan.chunks, slices), unit));
  plan.slices = ceil_div(plan.chunks, plan.slice_chunks);

  const int panel = plan.sweeps ? sweep_width : engine.shapes[engine.shape_count - 1].lines;
  plan.block_lines = choose_block_lines(problem, plan, fewest_blocks, panel);
  plan.blocks = ceil_div(plan.packed_lines, plan.block_lines);
  const int64_t limit = std::max(most_block_chunks(problem, packed, engine, plan), unit);
  plan.block_chunks = std::min(plan.slice_chunks, even_part(plan.slice_chunks, limit, unit));

  plan.range_lines =
      plan.sweeps ? plan.streamed_lines : choose_range_lines(problem, plan, engine.strip_lines);
  plan.spreads = should_spread(problem, packed, engine, plan);
  plan.ranges = ceil_div(plan.streamed_lines, plan.range_lines);
  plan.tasks = plan.slices * problem.batch * plan.blocks * plan.ranges;
  plan.threads = static_cast<int>(std::min<int64_t>(plan.threads, plan.tasks));
  return plan;
}

}  // namespace gemmbench::host_gemm
