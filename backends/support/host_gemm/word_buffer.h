#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <new>

#include "harness/gemm/multiples.h"

namespace gemmbench::host_gemm {

/// Uninitialised words that start on a cache line.
class WordBuffer {
 public:
  explicit WordBuffer(int64_t words) {
    // Small pages fall unevenly over the sets of L2, so a block that should fit there would not.
    constexpr int64_t huge_page = 2 << 20;
    const int64_t bytes = words * sizeof(uint32_t);
    const int64_t unit = bytes >= huge_page / 16 ? huge_page : 64;
    const int64_t rounded = round_up(bytes, unit);
    const Free free{static_cast<std::align_val_t>(unit)};
    words_ = {static_cast<uint32_t*>(::operator new(rounded, free.alignment)), free};
    if (unit == huge_page) {
      madvise(data(), rounded, MADV_HUGEPAGE);
    }
  }

  uint32_t* data() const { return words_.get(); }

 private:
  struct Free {
    std::align_val_t alignment;
    void operator()(uint32_t* words) const { ::operator delete(words, alignment); }
  };
  std::unique_ptr<uint32_t, Free> words_;
};

}  // namespace gemmbench::host_gemm
