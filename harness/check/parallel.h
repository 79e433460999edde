#pragma once

#include <algorithm>
#include <cstdint>

/// Compiles a function once for each vector width; the loader picks one. What it calls must be
/// marked GEMMBENCH_IN_CLONES to get the same treatment.
#if defined(__x86_64__) && !defined(__clang__)
#define GEMMBENCH_CLONES [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define GEMMBENCH_CLONES
#endif
#define GEMMBENCH_IN_CLONES [[gnu::always_inline]] inline

namespace gemmbench::check {

/// Calls `body(first, end)` on ranges that cover [0, count). One item costs about as much as
/// touching `item_cost` elements. Small jobs stay on this thread: waking others would cost more.
template <class Body>
void parallel_ranges(int64_t count, int64_t item_cost, const Body& body) {
  constexpr int64_t task_cost = int64_t{1} << 18;
  const int64_t grain = std::max<int64_t>(1, task_cost / std::max<int64_t>(1, item_cost));
  const int64_t tasks = (count + grain - 1) / grain;
  if (tasks < 4) {
    body(0, count);
    return;
  }
#pragma omp parallel for schedule(dynamic)
  for (int64_t task = 0; task < tasks; ++task) {
    body(task * grain, std::min(count, (task + 1) * grain));
  }
}

}  // namespace gemmbench::check
