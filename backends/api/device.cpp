#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "backends/api/backend.h"
#include "harness/gemm/text.h"

namespace gemmbench {

std::vector<std::string> Device::convolution_kernels(const Problem& /*problem*/) {
  throw Unsupported("this backend runs no convolutions");
}

void* Device::allocate(int64_t bytes) {
  constexpr int64_t alignment = 256;
  void* address = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (address == nullptr) {
    throw OutOfMemory(fmt::format("cannot allocate {}", format_bytes(static_cast<double>(bytes))));
  }
  return address;
}

void Device::release(void* address) {
  std::free(address);
}

void Device::copy(void* to, const void* from, int64_t bytes, bool /*to_device*/) {
  std::memcpy(to, from, bytes);
}

}  // namespace gemmbench
