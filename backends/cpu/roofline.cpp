#include "backends/cpu/roofline.h"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <memory>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "backends/support/host_gemm/host_gemm.h"
#include "backends/support/processor.h"
#include "harness/gemm/workload.h"

namespace gemmbench::cpu {
namespace {

constexpr int64_t huge_page_bytes = int64_t{2} << 20;
constexpr int64_t line_bytes = 64;

#ifdef __SSE2__
// Streaming stores leave nothing in any cache, so the buffer need not outgrow the last level, and
// the measurement stays short on processors that have hundreds of megabytes of it.
int64_t bytes_per_thread(int /*threads*/) {
  return 8 * huge_page_bytes;
}

void write_to_memory(std::byte* data, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(data + at), _mm_set1_epi32(static_cast<int>(at)));
  }
  _mm_sfence();
}
#else
int64_t bytes_per_thread(int threads) {
  return (4 * last_level_cache_bytes() / threads / huge_page_bytes + 1) * huge_page_bytes;
}

void write_to_memory(std::byte* data, int64_t bytes) {
  std::fill_n(data, bytes, std::byte{1});
}
#endif

struct Pattern {
  int64_t streams;
  bool prefetches;
};

/// Touches cache lines in interleaved runs, until they end or `stop` is set. Returns their bytes.
int64_t read_lines(const std::byte* data, int64_t bytes, Pattern pattern,
                   const std::atomic<bool>& stop) {
  // An odd number of lines apart, so that the runs do not compete for the same cache sets.
  const int64_t run_bytes = bytes / pattern.streams - line_bytes;
  int64_t at = 0;
  for (; at < run_bytes && !stop.load(std::memory_order_relaxed); at += line_bytes) {
    for (int64_t stream = 0; stream < pattern.streams; ++stream) {
      const std::byte* line = data + stream * run_bytes + at;
      if (pattern.prefetches) {
        __builtin_prefetch(line + 4096, 0, 2);
      }
      [[maybe_unused]] const std::byte value = *static_cast<const volatile std::byte*>(line);
    }
  }
  return at * pattern.streams;
}

/// One pass in which each thread reads its own `share` of the buffer. It ends when the first is
/// through, since memory would stand partly idle while the slowest catch up.
double read_once(std::byte* buffer, int64_t share, int threads, Pattern pattern) {
  alignas(line_bytes) std::atomic<bool> stop = false;
  double start = std::numeric_limits<double>::max();
  double end = std::numeric_limits<double>::max();
  int64_t bytes = 0;
#pragma omp parallel num_threads(threads) reduction(min : start, end) reduction(+ : bytes)
  {
    std::byte* mine = buffer + share * omp_get_thread_num();
    write_to_memory(mine, share);
#pragma omp barrier
    start = omp_get_wtime();
    bytes = read_lines(mine, share, pattern, stop);
    stop = true;
    end = omp_get_wtime();
  }
  return bytes / (end - start);
}

double measure_read_bytes_per_s(int threads) {
  const int64_t share = bytes_per_thread(threads);
  const std::unique_ptr<std::byte, decltype(&std::free)> buffer(
      static_cast<std::byte*>(std::aligned_alloc(huge_page_bytes, share * threads)), std::free);
  if (!buffer) {
    return 0;
  }
  madvise(buffer.get(), share * threads, MADV_HUGEPAGE);

  double best = 0;
  // Prefetchers differ in how many runs they follow best, and in whether software helps them.
  for (const bool prefetches : {false, true}) {
    for (const int64_t streams : {1, 2, 4, 8, 16}) {
      best = std::max(best, read_once(buffer.get(), share, threads, {streams, prefetches}));
    }
  }
  return best;
}

}  // namespace

template <class Measure>
double Roofline::BestRate::get(Measure measure) {
  // The pauses grow, so measuring takes an ever smaller part of a run.
  constexpr double pause_s = 0.5;
  if (since_last_.seconds() >= pause_s * measurements_) {
    best_ = std::max(best_, measure());
    ++measurements_;
    since_last_ = {};
  }
  return best_;
}

double Roofline::peak_flops(const Type& a, const Type& b) {
  const std::string types = to_string(a) + "," + to_string(b);
  return flops_by_types_[types].get([&] {
    // A dense stand-in, so that a layout which the tuned kernel refuses still has a ceiling.
    const Workload dense = parse_workload({{"shape", "512x512x512"}, {"types", types}});
    return host_peak_flops(dense.problem, threads_);
  });
}

Ceiling Roofline::ceiling(const Problem& problem) {
  return {peak_flops(problem.a.type, problem.b.type),
          read_bytes_per_s_.get([&] { return measure_read_bytes_per_s(threads_); })};
}

}  // namespace gemmbench::cpu
