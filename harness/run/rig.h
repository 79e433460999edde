#pragma once

#include <cstdint>

#include "harness/gemm/matrix_view.h"

namespace gemmbench {

/// Bytes before and after each operand that belong to the check.
constexpr int64_t guard_bytes = 4096;

/// A loaded kernel with its operands, as verification sees it.
///
/// The host holds A, B, C and the scales, each with `guard_bytes` on both sides; their content is
/// undefined at first. Where the device has memory of its own, changes pass only by upload and
/// download; where it has not, those cost nothing.
class Rig {
 public:
  virtual ~Rig() = default;

  virtual const Addresses& host() const = 0;

  /// Sends a buffer with its guards, or `bytes` of it from `offset` after its first element.
  virtual void upload(Slot slot) = 0;
  virtual void upload(Slot slot, int64_t offset, int64_t bytes) = 0;
  /// Fetches a buffer with its guards.
  virtual void download(Slot slot) = 0;

  /// Runs the kernel once, and waits. Returns the wall time that this took, in seconds.
  virtual double launch() = 0;
};

}  // namespace gemmbench
