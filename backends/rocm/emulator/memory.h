#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>

namespace gemmbench::rocm::emulator {

/// What would be a memory fault, or undefined, on the GPU.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The host memory that kernels may touch. A device address is the host's own.
class Memory {
 public:
  void map(const void* start, size_t bytes) { sizes_[reinterpret_cast<uint64_t>(start)] = bytes; }
  void unmap(const void* start) {
    sizes_.erase(reinterpret_cast<uint64_t>(start));
    recent_bytes_ = 0;
  }

  /// Throws a Fault unless all the bytes are in one mapped range.
  std::byte* at(uint64_t address, size_t bytes) {
    if (!is_recent(address, bytes)) {
      find(address, bytes);
    }
    return reinterpret_cast<std::byte*>(address);
  }

 private:
  bool is_recent(uint64_t address, size_t bytes) const {
    return address - recent_ <= recent_bytes_ && bytes <= recent_bytes_ - (address - recent_);
  }

  void find(uint64_t address, size_t bytes) {
    if (auto range = sizes_.upper_bound(address); range != sizes_.begin()) {
      --range;
      recent_ = range->first;
      recent_bytes_ = range->second;
    }
    if (!is_recent(address, bytes)) {
      throw Fault("memory access outside every buffer");
    }
  }

  std::map<uint64_t, size_t> sizes_;
  uint64_t recent_ = 0;
  size_t recent_bytes_ = 0;
};

}  // namespace gemmbench::rocm::emulator
