#include "backends/cuda/cuda_runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace gemmbench::cuda {
namespace {

/// Copies pass through two pinned buffers of this size, one filled while the other travels. The
/// driver does the same for pageable memory, but on one thread.
constexpr int64_t staging_bytes = 16 << 20;

CUdeviceptr on_device(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

CUdevice device_at(const Driver& driver, int index) {
  CUdevice device = 0;
  driver.check(driver.cuDeviceGet(&device, index), "opening the GPU");
  return device;
}

void copy_in_parallel(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int64_t piece = 256 << 10;
#pragma omp parallel for if (bytes > piece)
  for (int64_t at = 0; at < bytes; at += piece) {
    std::memcpy(to + at, from + at, std::min(piece, bytes - at));
  }
}

CUtensorMapDataType element_type(int64_t bytes) {
  constexpr std::array types = {CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  if (bytes > 8 || !std::has_single_bit(static_cast<uint64_t>(bytes))) {
    throw Unsupported(fmt::format("a tensor map's elements are 1, 2, 4 or 8 bytes, not {}", bytes));
  }
  return types.at(std::countr_zero(static_cast<uint64_t>(bytes)));
}

CUtensorMapSwizzle swizzle_mode(int64_t bytes) {
  switch (bytes) {
    case 0:
      return CU_TENSOR_MAP_SWIZZLE_NONE;
    case 32:
      return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64:
      return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128:
      return CU_TENSOR_MAP_SWIZZLE_128B;
    default:
      throw Unsupported(fmt::format("a tensor map's swizzle is 0, 32, 64 or 128, not {}", bytes));
  }
}

}  // namespace

CudaRuntime::CudaRuntime(int index)
    : device_(device_at(driver_, index)),
      monitor_(driver_, device_),
      usual_mhz_(1e-3 * driver_.attribute(device_, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)) {
  CUcontext context = nullptr;
  driver_.check(driver_.cuDevicePrimaryCtxRetain(&context, device_), "opening the GPU");
  context_ = {context, [this](void*) { driver_.cuDevicePrimaryCtxRelease(device_); }};
  driver_.check(driver_.cuCtxSetCurrent(context), "opening the GPU");
  CUstream created = nullptr;
  driver_.check(driver_.cuStreamCreate(&created, CU_STREAM_NON_BLOCKING), "making a stream");
  stream_ = {created, [this](void* own) { driver_.cuStreamDestroy(static_cast<CUstream>(own)); }};
  void* pinned = nullptr;
  driver_.check(driver_.cuMemAllocHost(&pinned, 2 * staging_bytes), "pinning host memory");
  staging_ = {pinned, driver_.cuMemFreeHost};
}

/// Every call returns with the stream idle unless its wait ran out. Freeing anything would then
/// wait for ever, so that is left to the end of the process.
bool CudaRuntime::is_hung() const {
  return driver_.cuStreamQuery(stream()) == CUDA_ERROR_NOT_READY;
}

void* CudaRuntime::allocate(int64_t bytes) const {
  CUdeviceptr address = 0;
  driver_.check(driver_.cuMemAlloc(&address, bytes), "allocating GPU memory");
  return std::bit_cast<void*>(address);
}

void CudaRuntime::release(void* address) const {
  if (!is_hung()) {
    driver_.cuMemFree(on_device(address));
  }
}

void CudaRuntime::copy(void* to, const void* from, int64_t bytes, bool to_device) const {
  const int64_t pieces = (bytes + staging_bytes - 1) / staging_bytes;
  const auto move = [&](int64_t piece, bool first_leg) {
    if (piece < 0 || piece == pieces) {
      return;
    }
    const int64_t at = piece * staging_bytes;
    const int64_t size = std::min(staging_bytes, bytes - at);
    std::byte* stage = static_cast<std::byte*>(staging_.get()) + piece % 2 * staging_bytes;
    std::byte* target = first_leg ? stage : static_cast<std::byte*>(to) + at;
    const std::byte* source = first_leg ? static_cast<const std::byte*>(from) + at : stage;
    if (first_leg == to_device) {
      copy_in_parallel(target, source, size);
    } else {
      driver_.check(driver_.cuMemcpyAsync(on_device(target), on_device(source), size, stream()),
                    "copying");
    }
  };
  // The leg over the bus is started first, and the host's leg of another piece runs beside it.
  for (int64_t piece = 0; piece <= pieces; ++piece) {
    move(to_device ? piece - 1 : piece, !to_device);
    move(to_device ? piece : piece - 1, to_device);
    driver_.check(driver_.cuStreamSynchronize(stream()), "copying");
  }
}

gpu::Handle CudaRuntime::load_module(const std::string& file) {
  CUmodule module = nullptr;
  driver_.check(driver_.cuModuleLoad(&module, file.c_str()), "loading the binary");
  return {module, [this](void* own) {
            if (!is_hung()) {
              driver_.cuModuleUnload(static_cast<CUmodule>(own));
            }
          }};
}

void* CudaRuntime::find_function(void* module, const Launch& launch) {
  CUfunction function = nullptr;
  driver_.check(
      driver_.cuModuleGetFunction(&function, static_cast<CUmodule>(module), launch.entry.c_str()),
      "finding " + launch.entry);
  int allowed = 0;
  constexpr CUfunction_attribute shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  driver_.check(driver_.cuFuncGetAttribute(&allowed, shared, function), "loading " + launch.entry);
  if (launch.shared_bytes > allowed) {
    driver_.check(
        driver_.cuFuncSetAttribute(function, shared, static_cast<int>(launch.shared_bytes)),
        fmt::format("giving {} {} bytes of shared memory", launch.entry, launch.shared_bytes));
  }
  constexpr int64_t portable_cluster = 8;
  if (launch.cluster[0] * launch.cluster[1] * launch.cluster[2] > portable_cluster) {
    driver_.check(driver_.cuFuncSetAttribute(
                      function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
                  "allowing a large cluster");
  }
  return function;
}

void CudaRuntime::enqueue(void* function, const Launch& launch, void** parameters,
                          bool overlaps) const {
  const auto side = [](int64_t value) { return static_cast<unsigned>(value); };
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (std::ranges::max(launch.cluster) > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {side(launch.cluster[0]), side(launch.cluster[1]),
                                            side(launch.cluster[2])};
  }
  if (overlaps) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config = {side(launch.grid[0]),      side(launch.grid[1]),
                                 side(launch.grid[2]),      side(launch.block[0]),
                                 side(launch.block[1]),     side(launch.block[2]),
                                 side(launch.shared_bytes), stream(),
                                 attributes.data(),         count};
  driver_.check(
      driver_.cuLaunchKernelEx(&config, static_cast<CUfunction>(function), parameters, nullptr),
      "launching " + launch.entry);
}

void CudaRuntime::launch(void* function, const Launch& launch, void** parameters) {
  enqueue(function, launch, parameters, false);
}

void CudaRuntime::launch_overlapping(void* function, const Launch& launch, void** parameters) {
  enqueue(function, launch, parameters, true);
}

void CudaRuntime::zero(void* address, int64_t bytes) {
  driver_.check(driver_.cuMemsetD8Async(on_device(address), 0, bytes, stream()), "zeroing");
}

void CudaRuntime::call_on_host(void (*function)(void*), void* data) {
  driver_.check(driver_.cuLaunchHostFunc(stream(), function, data), "holding the stream");
}

gpu::Handle CudaRuntime::create_event() {
  CUevent event = nullptr;
  driver_.check(driver_.cuEventCreate(&event, CU_EVENT_DEFAULT), "making an event");
  return {event, [this](void* own) { driver_.cuEventDestroy(static_cast<CUevent>(own)); }};
}

void CudaRuntime::record(void* event) {
  driver_.check(driver_.cuEventRecord(static_cast<CUevent>(event), stream()), "running the kernel");
}

bool CudaRuntime::has_happened(void* event) {
  const CUresult state = driver_.cuEventQuery(static_cast<CUevent>(event));
  if (state != CUDA_ERROR_NOT_READY) {
    driver_.check(state, "running the kernel");
  }
  return state == CUDA_SUCCESS;
}

double CudaRuntime::seconds_between(void* start, void* stop) {
  float milliseconds = 0;
  driver_.check(driver_.cuEventElapsedTime(&milliseconds, static_cast<CUevent>(start),
                                           static_cast<CUevent>(stop)),
                "reading the timer");
  return 1e-3 * milliseconds;
}

std::string CudaRuntime::throttle_reason() {
  clock_ = monitor_.read();
  return cuda::throttle_reason(clock_, usual_mhz_);
}

void CudaRuntime::encode_tensor_map(const Argument& argument, void* address,
                                    std::span<std::byte> map) {
  constexpr size_t max_rank = 5;
  const std::vector<int64_t>& values = argument.values;
  const auto rank = static_cast<size_t>(values.at(2));
  std::array<cuuint64_t, max_rank> sizes{};
  std::array<cuuint64_t, max_rank> strides{};
  std::array<cuuint32_t, max_rank> box{};
  constexpr std::array<cuuint32_t, max_rank> every_element = {1, 1, 1, 1, 1};
  for (size_t i = 0; i < rank; ++i) {
    sizes.at(i) = values.at(3 + i);
    box[i] = static_cast<cuuint32_t>(values.at(3 + rank + i));
    strides[i] = i + 1 < rank ? values.at(3 + 2 * rank + i) : 0;
    if (sizes[i] == 0) {
      return;  // There is nothing to copy from an empty tensor, and the driver refuses it.
    }
  }
  driver_.check(
      driver_.cuTensorMapEncodeTiled(
          reinterpret_cast<CUtensorMap*>(map.data()), element_type(values[0]),
          static_cast<cuuint32_t>(rank), address, sizes.data(), strides.data(), box.data(),
          every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_mode(values[1]),
          CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "making a tensor map (its address and strides must be multiples of 16 bytes, and its box at "
      "most 256 a side)");
}

}  // namespace gemmbench::cuda
