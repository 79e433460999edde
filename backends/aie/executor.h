#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "backends/aie/launch_kind.h"

namespace gemmbench::aie {

/// One kind of launch, loaded on an array or on its model. It is all that the host side knows of
/// either.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Host memory for an operand, of the kind's `buffer_bytes`; its content is undefined at first.
  /// The address never changes.
  virtual std::span<std::byte> buffer(Role role) = 0;

  /// Computes C from what A and B hold now, and waits.
  virtual void run() = 0;
};

using ExecutorFactory = std::function<std::unique_ptr<Executor>(const LaunchKind&)>;

}  // namespace gemmbench::aie
