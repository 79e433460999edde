#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "backends/api/backend.h"

namespace gemmbench::gpu {

/// What the binary says of one kernel, or of all that a plan launches.
struct KernelFigures {
  int64_t instructions = 0;  ///< 0 if the code could not be read
  int64_t matrix_instructions = 0;
  int64_t registers = 0;
  int64_t spills = 0;
  int64_t local_memory_bytes = 0;

  /// Instructions add up over a plan's launches. For resources, the hungriest counts.
  void add(const KernelFigures& launched);
  void record(Facts& facts) const;
};

/// Throws a runtime_error unless the launch passes what the kernel takes. Runtimes read as many
/// arguments as the kernel has, each at the kernel's width, whatever they are given.
void vet_arguments(const Launch& launch, std::span<const size_t> parameter_bytes);

}  // namespace gemmbench::gpu
