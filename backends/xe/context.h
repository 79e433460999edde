#pragma once

#include <functional>
#include <memory>

#include "backends/xe/gpu.h"

namespace gemmbench::xe {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// An open GPU: its memory, and one queue. It outlives all that is made in it.
class Context {
 public:
  /// No wait is longer than `timeout_s`.
  Context(Gpu gpu, double timeout_s);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Gpu& gpu() const { return gpu_; }
  ze_context_handle_t handle() const { return context_.get(); }

  /// Once a wait has run out, nothing is destroyed: the device may still be using it, and the
  /// driver would wait for that without a limit.
  template <class Handle>
  Owned<Handle> own(Handle handle, ze_result_t (*destroy)(Handle)) const {
    return {handle, [this, destroy](Handle owned) {
              if (!hung_) {
                destroy(owned);
              }
            }};
  }

  void* allocate(int64_t bytes);
  void release(void* address);
  void copy(void* to, const void* from, int64_t bytes);

  /// Runs the commands that `record` appends, and waits for them. They may run in any order, unless
  /// a barrier is between them.
  void run(const std::function<void(ze_command_list_handle_t)>& record);

 private:
  Gpu gpu_;
  double timeout_s_;
  bool hung_ = false;
  Owned<ze_context_handle_t> context_;
  Owned<ze_command_queue_handle_t> queue_;
  Owned<ze_command_list_handle_t> list_;
};

}  // namespace gemmbench::xe
