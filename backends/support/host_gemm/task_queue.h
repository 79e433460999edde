#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace gemmbench::host_gemm {

/// Deals each thread a run of neighbouring tasks, since those share a packed block and follow each
/// other in memory. A thread that has finished its own takes what the others have not started.
class TaskQueue {
 public:
  explicit TaskQueue(int threads) : shares_(threads) {}

  void deal(int64_t tasks) {
    const int64_t threads = std::ssize(shares_);
    for (int64_t thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store(tasks * thread / threads, std::memory_order_relaxed);
      shares_[thread].end = tasks * (thread + 1) / threads;
    }
  }

  /// Calls `run` on tasks until none is left.
  template <class Run>
  void drain(int thread, Run run) {
    for (size_t turn = 0; turn < shares_.size(); ++turn) {
      Share& share = shares_[(thread + turn) % shares_.size()];
      // Looking first leaves the cache line of a finished share with all its readers.
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        if (const int64_t task = share.next++; task < share.end) {
          run(task);
        }
      }
    }
  }

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };
  std::vector<Share> shares_;
};

}  // namespace gemmbench::host_gemm
