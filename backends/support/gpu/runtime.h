#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "backends/api/plan.h"
#include "harness/gemm/errors.h"

namespace gemmbench::gpu {

/// Owns a vendor's module or event.
using Handle = std::unique_ptr<void, std::function<void(void*)>>;

/// The calls in which CUDA and HIP differ only by name. Work goes to one in-order stream, and no
/// call waits for it. Every failure is an exception.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual Handle load_module(const std::string& file) = 0;
  /// The launch's entry point, ready for its shared memory and cluster. It lives as long as the
  /// module.
  virtual void* find_function(void* module, const Launch& launch) = 0;
  /// `parameters` points to the value of each argument.
  virtual void launch(void* function, const Launch& launch, void** parameters) = 0;
  /// Like `launch`, for a kernel that itself waits for the one before it and so may begin early.
  virtual void launch_overlapping(void* function, const Launch& what, void** parameters) {
    launch(function, what, parameters);
  }
  virtual void zero(void* address, int64_t bytes) = 0;
  /// The stream does nothing more until `function` has returned, on another thread.
  virtual void call_on_host(void (*function)(void*), void* data) = 0;

  virtual Handle create_event() = 0;
  virtual void record(void* event) = 0;
  virtual bool has_happened(void* event) = 0;
  virtual double seconds_between(void* start, void* stop) = 0;

  /// Asked after each batch of timed launches: why the device runs far below its usual clock, or
  /// empty. Such a batch is discarded.
  virtual std::string throttle_reason() { return {}; }
  /// The clock that `throttle_reason` last saw; 0 if unknown.
  virtual double clock_mhz() { return 0; }

  virtual void encode_tensor_map(const Argument& /*argument*/, void* /*address*/,
                                 std::span<std::byte> /*map*/) {
    throw Unsupported("this device has no tensor maps");
  }
};

}  // namespace gemmbench::gpu
