#include "backends/rocm/hip_stream.h"

#include <functional>

namespace gemmbench::rocm {
namespace {

template <class T>
gpu::Handle owned(T* handle, hipError_t (*destroy)(T*)) {
  return {handle, [destroy](void* held) { std::ignore = destroy(static_cast<T*>(held)); }};
}

}  // namespace

HipStream::HipStream(const HipLibrary& hip, int ordinal) : hip_(hip) {
  hip_.check(hip_.hipSetDevice(ordinal), "hipSetDevice");
  // A blocking stream: hipMemcpy waits for it, and it for hipMemcpy.
  hipStream_t stream = nullptr;
  hip_.check(hip_.hipStreamCreate(&stream), "hipStreamCreate");
  stream_ = owned(stream, hip_.hipStreamDestroy);
}

gpu::Handle HipStream::load_module(const std::string& file) {
  hipModule_t module = nullptr;
  hip_.check(hip_.hipModuleLoad(&module, file.c_str()), "hipModuleLoad");
  return owned(module, hip_.hipModuleUnload);
}

void* HipStream::find_function(void* module, const Launch& launch) {
  hipFunction_t function = nullptr;
  hip_.check(
      hip_.hipModuleGetFunction(&function, static_cast<hipModule_t>(module), launch.entry.c_str()),
      launch.entry);
  return function;
}

void HipStream::launch(void* function, const Launch& launch, void** parameters) {
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  hip_.check(hip_.hipModuleLaunchKernel(static_cast<hipFunction_t>(function), grid[0], grid[1],
                                        grid[2], block[0], block[1], block[2], launch.shared_bytes,
                                        get(), parameters, nullptr),
             "hipModuleLaunchKernel");
}

void HipStream::zero(void* address, int64_t bytes) {
  hip_.check(hip_.hipMemsetAsync(address, 0, bytes, get()), "hipMemsetAsync");
}

/// Early releases of ROCm 5 declare hipLaunchHostFunc, but do not have it.
void HipStream::call_on_host(void (*function)(void*), void* data) {
  using Call = std::pair<void (*)(void*), void*>;
  const auto relay = [](hipStream_t, hipError_t, void* sent) {
    const std::unique_ptr<Call> call(static_cast<Call*>(sent));
    call->first(call->second);
  };
  auto call = std::make_unique<Call>(function, data);
  hip_.check(hip_.hipStreamAddCallback(get(), relay, call.get(), 0), "hipStreamAddCallback");
  std::ignore = call.release();
}

gpu::Handle HipStream::create_event() {
  hipEvent_t event = nullptr;
  hip_.check(hip_.hipEventCreate(&event), "hipEventCreate");
  return owned(event, hip_.hipEventDestroy);
}

void HipStream::record(void* event) {
  hip_.check(hip_.hipEventRecord(static_cast<hipEvent_t>(event), get()), "hipEventRecord");
}

bool HipStream::has_happened(void* event) {
  const hipError_t status = hip_.hipEventQuery(static_cast<hipEvent_t>(event));
  if (status == hipErrorNotReady) {
    return false;
  }
  hip_.check(status, "the kernel failed");
  return true;
}

double HipStream::seconds_between(void* start, void* stop) {
  float milliseconds = 0;
  hip_.check(hip_.hipEventElapsedTime(&milliseconds, static_cast<hipEvent_t>(start),
                                      static_cast<hipEvent_t>(stop)),
             "hipEventElapsedTime");
  return milliseconds * 1e-3;
}

}  // namespace gemmbench::rocm
