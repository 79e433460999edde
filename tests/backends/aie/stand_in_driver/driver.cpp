#include "tests/backends/aie/stand_in_driver/driver.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/backends/aie/stand_in_driver/firmware.h"

// Older system headers lack this annotation.
#ifndef __counted_by
#define __counted_by(member)  // NOLINT(bugprone-reserved-identifier)
#endif
#include <amdxdna_accel.h>

namespace gemmbench::stand_in {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr uint64_t device_file_bytes = uint64_t{1} << 34;
/// A buffer's device address is this plus its offset in the device's file.
constexpr uint64_t first_address = uint64_t{1} << 36;
constexpr size_t max_contexts = 6;

void log(const std::string& line) {
  std::ofstream(std::string(std::getenv("STAND_IN_ROOT")) + "/log", std::ios::app) << line << '\n';
}

struct Buffer {
  uint64_t offset = 0;
  DeviceMemory seen;
};

/// The host's side of every buffer is in one sparse file, which is the device's descriptor.
class Driver {
 public:
  int open() {
    if (host_ == nullptr) {
      file_ = memfd_create("npu", MFD_CLOEXEC);
      if (ftruncate(file_, device_file_bytes) != 0) {
        return -1;
      }
      host_ = static_cast<std::byte*>(
          mmap(nullptr, device_file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0));
    }
    return dup(file_);
  }

  int create(amdxdna_drm_create_bo& request) {
    const bool in_heap = request.type == AMDXDNA_BO_DEV;
    if (request.type == AMDXDNA_BO_DEV_HEAP) {
      heap_end_ = file_end_;
    }
    uint64_t& end = in_heap ? heap_end_ : file_end_;
    request.handle = ++last_handle_;
    const size_t seen_bytes = request.type == AMDXDNA_BO_DEV_HEAP ? 0 : request.size;
    buffers_[request.handle] = {end, {in_heap, std::vector<std::byte>(seen_bytes)}};
    end += (request.size + page_bytes - 1) / page_bytes * page_bytes;
    return 0;
  }

  int describe(amdxdna_drm_get_bo_info& request) const {
    const Buffer& buffer = buffers_.at(request.handle);
    request.map_offset = buffer.seen.in_heap ? AMDXDNA_INVALID_ADDR : buffer.offset;
    request.vaddr = AMDXDNA_INVALID_ADDR;
    request.xdna_addr = first_address + buffer.offset;
    return 0;
  }

  int close(const drm_gem_close& request) {
    return buffers_.erase(request.handle) == 1 ? 0 : EINVAL;
  }

  int sync(const amdxdna_drm_sync_bo& request) {
    Buffer& buffer = buffers_.at(request.handle);
    if (request.offset + request.size > buffer.seen.bytes.size()) {
      return EINVAL;
    }
    std::byte* host = host_ + buffer.offset + request.offset;
    std::byte* device = buffer.seen.bytes.data() + request.offset;
    const bool to_device = request.direction == SYNC_DIRECT_TO_DEVICE;
    std::memcpy(to_device ? device : host, to_device ? host : device, request.size);
    return 0;
  }

  int create(amdxdna_drm_create_hwctx& request) {
    if (contexts_.size() == max_contexts || has_fault("no-context")) {
      return ENODEV;
    }
    request.handle = 1;
    while (contexts_.contains(request.handle)) {
      ++request.handle;
    }
    request.syncobj_handle = request.handle;
    contexts_[request.handle] = 0;
    log("contexts " + std::to_string(contexts_.size()));
    return 0;
  }

  int configure(const amdxdna_drm_config_hwctx& request) {
    // XRT also offers a buffer for the firmware's log, and does without.
    if (request.param_type != DRM_AMDXDNA_HWCTX_CONFIG_CU) {
      return EOPNOTSUPP;
    }
    const auto* units = reinterpret_cast<const amdxdna_hwctx_param_config_cu*>(request.param_val);
    contexts_.at(request.handle) = units->cu_configs[0].cu_bo;
    return 0;
  }

  int destroy(const amdxdna_drm_destroy_hwctx& request) {
    return contexts_.erase(request.handle) == 1 ? 0 : EINVAL;
  }

  /// Nothing runs until the host waits, so one that does not wait gets no result.
  int submit(amdxdna_drm_exec_cmd& request) {
    request.seq = ++commands_;
    pending_.push_back(request);
    return 0;
  }

  int wait() {
    if (has_fault("hang")) {
      return ETIME;
    }
    for (const amdxdna_drm_exec_cmd& request : std::exchange(pending_, {})) {
      execute(request);
    }
    return 0;
  }

 private:
  /// A command is a header whose low four bits are its state, a mask, and the kernel's arguments.
  void execute(const amdxdna_drm_exec_cmd& request) {
    constexpr uint32_t completed = 4;
    constexpr uint32_t failed = 5;
    const Buffer& command = buffers_.at(request.cmd_handles);
    const std::span packet(host_ + command.offset, command.seen.bytes.size());
    uint32_t state = completed;
    try {
      // Enough launches to get through the check, and then none that writes C.
      constexpr uint64_t launches_of_the_check = 10;
      if (!has_fault("stops-writing") || commands_ <= launches_of_the_check) {
        run_kernel(packet.subspan(8), buffers_.at(contexts_.at(request.hwctx)).seen,
                   [&](uint64_t address) -> DeviceMemory& { return at_address(address); });
      }
    } catch (const std::runtime_error& complaint) {
      log(complaint.what());
      state = failed;
    }
    auto* header = reinterpret_cast<uint32_t*>(packet.data());
    *header = (*header & ~0xFU) | state;
  }
  DeviceMemory& at_address(uint64_t address) {
    for (auto& [handle, buffer] : buffers_) {
      if (first_address + buffer.offset == address && !buffer.seen.bytes.empty()) {
        return buffer.seen;
      }
    }
    throw std::runtime_error("an argument is not the address of a buffer");
  }

  int file_ = -1;
  std::byte* host_ = nullptr;
  uint64_t file_end_ = 0;
  uint64_t heap_end_ = 0;
  uint32_t last_handle_ = 0;
  uint64_t commands_ = 0;
  std::vector<amdxdna_drm_exec_cmd> pending_;
  std::map<uint32_t, Buffer> buffers_;
  std::map<uint32_t, uint32_t> contexts_;  ///< the buffer of each one's array configuration
};

/// Never destroyed, since XRT closes the device from its own static destructors.
Driver& driver() {
  static auto* only = new Driver;
  return *only;
}

int query(const amdxdna_drm_get_info& request) {
  auto* reply = reinterpret_cast<void*>(request.buffer);
  std::memset(reply, 0, request.buffer_size);
  if (request.param == DRM_AMDXDNA_QUERY_AIE_METADATA) {
    auto* array = static_cast<amdxdna_drm_query_aie_metadata*>(reply);
    array->cols = 8;
    array->rows = 6;
    array->core.row_count = 4;
  }
  return 0;
}

template <typename Request>
Request& as(void* argument) {
  return *static_cast<Request*>(argument);
}

}  // namespace

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("STAND_IN_FAULT");
  return fault != nullptr && name == fault;
}

int open_device() {
  return driver().open();
}

bool is_device(int descriptor) {
  std::string target(32, '\0');
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), target.data(), target.size()) > 0 &&
         target.starts_with("/memfd:npu");
}

int answer(unsigned long request, void* argument) {
  // Its argument, whose size is part of the number, has grown since Debian 12's headers.
  if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT)) {
    return driver().wait();
  }
  switch (request) {
    case DRM_IOCTL_AMDXDNA_CREATE_BO:
      return driver().create(as<amdxdna_drm_create_bo>(argument));
    case DRM_IOCTL_AMDXDNA_GET_BO_INFO:
      return driver().describe(as<amdxdna_drm_get_bo_info>(argument));
    case DRM_IOCTL_GEM_CLOSE:
      return driver().close(as<drm_gem_close>(argument));
    case DRM_IOCTL_AMDXDNA_SYNC_BO:
      return driver().sync(as<amdxdna_drm_sync_bo>(argument));
    case DRM_IOCTL_AMDXDNA_CREATE_HWCTX:
      return driver().create(as<amdxdna_drm_create_hwctx>(argument));
    case DRM_IOCTL_AMDXDNA_CONFIG_HWCTX:
      return driver().configure(as<amdxdna_drm_config_hwctx>(argument));
    case DRM_IOCTL_AMDXDNA_DESTROY_HWCTX:
      return driver().destroy(as<amdxdna_drm_destroy_hwctx>(argument));
    case DRM_IOCTL_AMDXDNA_EXEC_CMD:
      return driver().submit(as<amdxdna_drm_exec_cmd>(argument));
    case DRM_IOCTL_AMDXDNA_GET_INFO:
      return query(as<amdxdna_drm_get_info>(argument));

    case DRM_IOCTL_SYNCOBJ_DESTROY:
      return 0;
    default:
      log("unknown ioctl " + std::to_string(_IOC_NR(request)));
      return ENOTTY;
  }
}

}  // namespace gemmbench::stand_in
