// Put in front of the emulator, this makes it a GPU of 120 units at 1502 MHz on which every launch
// takes 2 ms, so that what is printed of times can be tested.
// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that the headers look for
#define _GNU_SOURCE
#define __HIP_PLATFORM_AMD__
// NOLINTEND(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

static int untimed_launches = 0;

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  __typeof__(&hipModuleLaunchKernel) emulate = dlsym(RTLD_NEXT, "hipModuleLaunchKernel");
  ++untimed_launches;
  return emulate(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                 parameters, extra);
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  (void)start;
  (void)stop;
  *milliseconds = untimed_launches > 0 ? 2 : 0;
  untimed_launches -= untimed_launches > 0;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int device) {
  (void)device;
  *value = which == hipDeviceAttributeMultiprocessorCount ? 120 : 0;
  if (which == hipDeviceAttributeClockRate) {
    *value = 1502000;
  }
  return hipSuccess;
}
