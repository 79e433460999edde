#include "harness/run/control_kernels.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "harness/run/cold_cache.h"
#include "harness/run/timing.h"

namespace gemmbench {
namespace {

constexpr size_t bytes_per_thread = size_t{1} << 20;
constexpr int repeats = 7;

/// Enough independent chains to fill the vector units, which a neighbour on the same core shares.
void multiply_and_add() {
  using Vector [[gnu::vector_size(16)]] = float;
  volatile float opaque = 0.5F;
  const float factor = opaque;
  std::array<Vector, 12> chains{};
  for (Vector& chain : chains) {
    chain += opaque;
  }
  for (int step = 0; step < 50'000; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) {
      chain = chain * factor + factor;
    }
  }
  for (const Vector& chain : chains) {
    opaque = chain[0] + chain[1] + chain[2] + chain[3];
  }
}

void read_lines(const volatile std::byte* data) {
  for (size_t at = 0; at < bytes_per_thread; at += 64) {
    [[maybe_unused]] const std::byte value = data[at];
  }
}

/// The median time of the slowest thread, since that is the one that a kernel waits for.
template <class Before, class Work>
double time_on_all_threads(Before before, Work work) {
  std::array<double, repeats> times{};
  for (double& time : times) {
    double slowest = 0;
#pragma omp parallel reduction(max : slowest)
    {
      before();
#pragma omp barrier
      const Stopwatch stopwatch;
      work();
      slowest = stopwatch.seconds();
    }
    time = slowest;
  }
  return summarize(times).median_s;
}

}  // namespace

void ControlKernels::record(Result& result) {
  constexpr double fresh_for_s = 0.05;
  if (!age_ || age_->seconds() > fresh_for_s) {
    memory_.resize(bytes_per_thread * omp_get_max_threads(), std::byte{1});
    const auto mine = [&] { return memory_.data() + bytes_per_thread * omp_get_thread_num(); };
    compute_s_ = time_on_all_threads([] {}, multiply_and_add);
    memory_s_ = time_on_all_threads([&] { evict_from_caches({mine(), bytes_per_thread}); },
                                    [&] { read_lines(mine()); });
    age_.emplace();
  }
  result.extra["control_compute_s"] = compute_s_;
  result.extra["control_memory_s"] = memory_s_;
}

}  // namespace gemmbench
