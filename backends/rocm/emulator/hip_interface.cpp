// The part of libamdhip64 that gemmbench calls, over the emulator. It has a device for each target.
// As on a GPU, work is only queued: it runs when the host first waits for it.

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
extern "C" void gemmbench_emulates_hip() {}
#pragma GCC visibility pop

#include <fmt/format.h>

#include <cstring>
#include <functional>
#include <map>
#include <utility>

#include "backends/rocm/emulator/kernel.h"
#include "backends/support/binary_file.h"
#include "harness/gemm/errors.h"

namespace gemmbench::rocm::emulator {
namespace {

struct Module {
  CodeObject code;
  Assembly assembly = disassemble(code);
  std::map<std::string, Kernel> kernels;
};

struct Machine {
  const Target* target = targets.data();
  Memory memory;
  /// By content, and kept after they are unloaded: a catalogue loads the same few again and again.
  std::map<std::string, Module> modules;
  std::vector<std::function<void()>> queue;
  std::string last_error;

  void drain() {
    for (const std::function<void()>& work : std::exchange(queue, {})) {
      work();
    }
  }
};

Machine& machine() {
  static Machine the_one;
  return the_one;
}

/// Runs a call's body, and turns what it throws into a status. hipGetErrorString gives the text.
hipError_t attempt(hipError_t otherwise, const std::function<void()>& body) {
  try {
    body();
    return hipSuccess;
  } catch (const std::exception& error) {
    machine().last_error = error.what();
    if (dynamic_cast<const Unsupported*>(&error) != nullptr) {
      return hipErrorNotSupported;
    }
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
      return hipErrorOutOfMemory;
    }
    return dynamic_cast<const Fault*>(&error) != nullptr ? hipErrorIllegalAddress : otherwise;
  }
}

hipError_t finish_queue() {
  return attempt(hipErrorLaunchFailure, [] { machine().drain(); });
}

/// Streams and events hold nothing, as there is one queue and no time.
template <class Handle>
hipError_t make_handle(Handle* handle) {
  *handle = reinterpret_cast<Handle>(&machine());
  return hipSuccess;
}

constexpr std::align_val_t allocation_alignment{256};

}  // namespace
}  // namespace gemmbench::rocm::emulator

using namespace gemmbench::rocm;
using namespace gemmbench::rocm::emulator;

const char* hipGetErrorString(hipError_t /*status*/) {
  return machine().last_error.c_str();
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = targets.size();
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  return attempt(hipErrorInvalidDevice, [&] { machine().target = &targets.at(device); });
}

/// Filled through HIP's own header, whichever layout that has.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return attempt(hipErrorInvalidDevice, [&] {
    *properties = {};
    targets.at(device).name.copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
  });
}

hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  return attempt(hipErrorInvalidDevice, [&] {
    *fmt::format_to_n(name, size - 1, "{} emulator", targets.at(device).name).out = '\0';
  });
}

/// Its memory is the host's.
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t /*device*/) {
  *bytes = 0;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int device) {
  return attempt(hipErrorInvalidDevice, [&] {
    *value = which == hipDeviceAttributeMultiprocessorCount ? targets.at(device).compute_units : 0;
  });
}

hipError_t hipMalloc(void** address, size_t bytes) {
  return attempt(hipErrorOutOfMemory, [&] {
    *address = std::memset(operator new(bytes, allocation_alignment), 0xff, bytes);
    machine().memory.map(*address, bytes);
  });
}

hipError_t hipFree(void* address) {
  const hipError_t status = finish_queue();
  machine().memory.unmap(address);
  operator delete(address, allocation_alignment);
  return status;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return attempt(hipErrorInvalidValue, [&] {
    machine().drain();
    if (bytes > 0) {
      machine().memory.at(reinterpret_cast<uint64_t>(kind == hipMemcpyHostToDevice ? to : from),
                          bytes);
      std::memcpy(to, from, bytes);
    }
  });
}

hipError_t hipMemsetAsync(void* address, int value, size_t bytes, hipStream_t /*stream*/) {
  machine().queue.emplace_back([=] {
    std::memset(machine().memory.at(reinterpret_cast<uint64_t>(address), bytes), value, bytes);
  });
  return hipSuccess;
}

hipError_t hipModuleLoad(hipModule_t* module, const char* file) {
  return attempt(hipErrorInvalidImage, [&] {
    const std::string content = gemmbench::read_whole_file(file);
    const std::string key = std::string(machine().target->name) + content;
    auto& modules = machine().modules;
    if (!modules.contains(key)) {
      CodeObject code(content, machine().target->name);
      if (code.target != machine().target->name) {
        throw gemmbench::Unsupported("this device does not run code for " + code.target);
      }
      modules.emplace(key, Module{std::move(code)});
    }
    *module = reinterpret_cast<hipModule_t>(&modules.at(key));
  });
}

hipError_t hipModuleUnload(hipModule_t /*module*/) {
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return attempt(hipErrorNotFound, [&] {
    auto& [code, assembly, kernels] = *reinterpret_cast<Module*>(module);
    Kernel& kernel = kernels.try_emplace(name, code, code.kernel(name), assembly, *machine().target)
                         .first->second;
    *function = reinterpret_cast<hipFunction_t>(&kernel);
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned lds_bytes, hipStream_t /*stream*/,
                                 void** parameters, void** /*extra*/) {
  return attempt(hipErrorInvalidValue, [&] {
    const auto* kernel = reinterpret_cast<const Kernel*>(function);
    const int64_t threads = int64_t{block_x} * block_y * block_z;
    if (threads == 0 || threads > kernel->info().max_threads ||
        kernel->info().lds_bytes + lds_bytes > machine().target->lds_bytes) {
      throw std::runtime_error("the workgroup is empty, or too large in threads or LDS");
    }
    Dispatch dispatch{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, lds_bytes};
    kernel->set_arguments(dispatch, parameters);
    machine().queue.emplace_back([=] { kernel->run(dispatch, machine().memory); });
  });
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return make_handle(stream);
}

hipError_t hipStreamDestroy(hipStream_t /*stream*/) {
  return finish_queue();
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned /*flags*/) {
  machine().queue.emplace_back([=] { callback(stream, hipSuccess, data); });
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return make_handle(event);
}

hipError_t hipEventDestroy(hipEvent_t /*event*/) {
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t /*event*/, hipStream_t /*stream*/) {
  return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t /*event*/) {
  return finish_queue();
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t /*start*/, hipEvent_t /*stop*/) {
  *milliseconds = 0;
  return hipSuccess;
}
