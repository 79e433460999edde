#pragma once

#include "backends/cuda/clock_monitor.h"
#include "backends/cuda/driver.h"
#include "backends/support/gpu/runtime.h"

namespace gemmbench::cuda {

/// One GPU's context, with its stream and memory.
class CudaRuntime : public gpu::Runtime {
 public:
  explicit CudaRuntime(int index);

  int attribute(CUdevice_attribute which) const { return driver_.attribute(device_, which); }
  CUstream stream() const { return static_cast<CUstream>(stream_.get()); }

  void* allocate(int64_t bytes) const;
  void release(void* address) const;
  void copy(void* to, const void* from, int64_t bytes, bool to_device) const;

  gpu::Handle load_module(const std::string& file) override;
  void* find_function(void* module, const Launch& launch) override;
  void launch(void* function, const Launch& launch, void** parameters) override;
  void launch_overlapping(void* function, const Launch& launch, void** parameters) override;
  void zero(void* address, int64_t bytes) override;
  void call_on_host(void (*function)(void*), void* data) override;
  gpu::Handle create_event() override;
  void record(void* event) override;
  bool has_happened(void* event) override;
  double seconds_between(void* start, void* stop) override;
  std::string throttle_reason() override;
  double clock_mhz() override { return clock_.mhz; }
  void encode_tensor_map(const Argument& argument, void* address,
                         std::span<std::byte> map) override;

 private:
  void enqueue(void* function, const Launch& launch, void** parameters, bool overlaps) const;
  bool is_hung() const;

  Driver driver_;
  CUdevice device_;
  ClockMonitor monitor_;
  double usual_mhz_;
  ClockReading clock_;
  gpu::Handle context_;
  gpu::Handle stream_;
  gpu::Handle staging_;
};

}  // namespace gemmbench::cuda
