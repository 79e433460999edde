#pragma once

#include <cstdint>

#include "backends/support/host_gemm/engine.h"

namespace gemmbench::host_gemm {

/// Prefetches runs of memory a few cache lines at a time, between other work. Asked for all at
/// once, they would stall the core as long as the misses that they are meant to hide.
class RunPrefetcher {
 public:
  RunPrefetcher() = default;
  explicit RunPrefetcher(const Runs& runs) : runs_(runs), next_(runs.data) {}

  void advance(int64_t cache_lines) {
    for (; runs_.count > 0 && cache_lines > 0; --cache_lines) {
      __builtin_prefetch(next_, 0, 2);
      next_ += 64 - reinterpret_cast<uintptr_t>(next_) % 64;
      if (next_ >= runs_.data + runs_.bytes) {
        runs_.data += runs_.stride;
        next_ = runs_.data;
        --runs_.count;
      }
    }
  }

 private:
  Runs runs_{};
  const uint8_t* next_ = nullptr;
};

}  // namespace gemmbench::host_gemm
