#include "backends/command/shared_files.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::command {

void* SharedFiles::allocate(int64_t bytes) {
  FileDescriptor file(checked(memfd_create("gemmbench-operands", MFD_CLOEXEC), "memfd_create"));
  void* address = ftruncate(file.get(), bytes) == 0
                      ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                      : MAP_FAILED;
  if (address == MAP_FAILED) {
    throw OutOfMemory(fmt::format("cannot map {}", format_bytes(static_cast<double>(bytes))));
  }
  mappings_[static_cast<std::byte*>(address)] = {std::move(file), bytes};
  return address;
}

void SharedFiles::release(void* address) {
  if (const auto released = mappings_.extract(static_cast<std::byte*>(address))) {
    munmap(address, released.mapped().bytes);
  }
}

SharedFiles::Place SharedFiles::locate(const void* address) const {
  const auto* wanted = static_cast<const std::byte*>(address);
  const auto after = mappings_.upper_bound(wanted);
  if (after == mappings_.begin()) {
    throw std::runtime_error("an operand is not in this device's memory");
  }
  const auto& [start, mapping] = *std::prev(after);
  return {fmt::format("/proc/{}/fd/{}", getpid(), mapping.file.get()), wanted - start};
}

}  // namespace gemmbench::command
