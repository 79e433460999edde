#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "backends/support/gpu/runtime.h"

namespace gemmbench::gpu {

/// The arguments of one launch on one set of buffers, in both forms that runtimes take.
class PackedArguments {
 public:
  /// Without a `runtime`, a tensor map is Unsupported.
  PackedArguments(const Launch& launch, const Addresses& addresses, Runtime* runtime = nullptr);
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;

  /// A pointer to each value.
  void** pointers() { return pointers_.data(); }
  /// All values, laid out as a C struct.
  std::span<const std::byte> bytes() const { return {storage_.data(), size_}; }

 private:
  static constexpr size_t max_bytes = 4096;

  alignas(128) std::array<std::byte, max_bytes> storage_{};
  size_t size_ = 0;
  std::vector<void*> pointers_;
};

/// The bytes that an argument takes; they are also its alignment.
size_t size_of(const Argument& argument);

}  // namespace gemmbench::gpu
