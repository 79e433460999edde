#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "backends/aie/launch_kind.h"

namespace gemmbench::aie {

/// Where the time of a run went.
struct RunTimes {
  double pack_s = 0;    ///< the host's work: cutting, splitting, padding and recombining
  double sync_s = 0;    ///< making A and B visible to the array, and C to the host
  double launch_s = 0;  ///< from starting each launch to the end of its wait
};

/// One kind of launch, loaded on an array or on its model. It is all that the host side knows of
/// either.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Host memory for an operand; its content is undefined at first. The address never changes.
  virtual std::span<std::byte> buffer(Role role) = 0;

  /// Computes C from what the buffers hold now, and waits. A model takes no time.
  virtual RunTimes run() = 0;
};

using ExecutorFactory = std::function<std::unique_ptr<Executor>(const LaunchKind&)>;

}  // namespace gemmbench::aie
