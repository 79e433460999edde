#pragma once

#include <cstdint>
#include <memory>
#include <new>

namespace gemmbench::host_gemm {

/// Uninitialised words that start on a cache line.
class WordBuffer {
 public:
  explicit WordBuffer(int64_t words)
      : words_(static_cast<uint32_t*>(::operator new(words * sizeof(uint32_t), alignment))) {}

  uint32_t* data() const { return words_.get(); }

 private:
  static constexpr std::align_val_t alignment{64};
  struct Free {
    void operator()(uint32_t* words) const { ::operator delete(words, alignment); }
  };
  std::unique_ptr<uint32_t, Free> words_;
};

}  // namespace gemmbench::host_gemm
