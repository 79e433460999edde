#pragma once

#include <cstdint>

namespace gemmbench::host_gemm {

/// Prefetches evenly spaced runs of memory a few cache lines at a time, between other work. Asked
/// for all at once, they would stall the core as long as the misses that they are meant to hide.
class RunPrefetcher {
 public:
  RunPrefetcher() = default;
  RunPrefetcher(const uint8_t* first, int64_t run_bytes, int64_t stride, int64_t runs)
      : run_(first), next_(first), run_bytes_(run_bytes), stride_(stride), runs_(runs) {}

  void advance(int64_t cache_lines) {
    for (; runs_ > 0 && cache_lines > 0; --cache_lines) {
      __builtin_prefetch(next_, 0, 2);
      next_ += 64 - reinterpret_cast<uintptr_t>(next_) % 64;
      if (next_ >= run_ + run_bytes_) {
        run_ += stride_;
        next_ = run_;
        --runs_;
      }
    }
  }

 private:
  const uint8_t* run_ = nullptr;
  const uint8_t* next_ = nullptr;
  int64_t run_bytes_ = 0;
  int64_t stride_ = 0;
  int64_t runs_ = 0;
};

}  // namespace gemmbench::host_gemm
