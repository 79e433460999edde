#pragma once

#include "backends/rocm/hip_library.h"
#include "backends/support/gpu/runtime.h"

namespace gemmbench::rocm {

/// One device's stream, for the launch loop that the GPU backends share.
class HipStream : public gpu::Runtime {
 public:
  /// Makes `ordinal` this thread's device.
  HipStream(const HipLibrary& hip, int ordinal);

  gpu::Handle load_module(const std::string& file) override;
  void* find_function(void* module, const Launch& launch) override;
  void launch(void* function, const Launch& launch, void** parameters) override;
  void zero(void* address, int64_t bytes) override;
  void call_on_host(void (*function)(void*), void* data) override;
  gpu::Handle create_event() override;
  void record(void* event) override;
  bool has_happened(void* event) override;
  double seconds_between(void* start, void* stop) override;

  hipStream_t get() const { return static_cast<hipStream_t>(stream_.get()); }

 private:
  const HipLibrary& hip_;
  gpu::Handle stream_;
};

}  // namespace gemmbench::rocm
