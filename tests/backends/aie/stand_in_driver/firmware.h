#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace gemmbench::stand_in {

/// A buffer as the NPU sees it: only what has been synced.
struct DeviceMemory {
  bool in_heap = false;
  std::vector<std::byte> bytes;
};

/// The buffer that starts at a device address. Throws a runtime_error if there is none.
using AddressSpace = std::function<DeviceMemory&(uint64_t address)>;

/// Runs a kernel from its packed `arguments`, or throws a runtime_error that says what is wrong.
///
/// The tests' designs are five words: M, N, K, the input (0 bf16, 1 i8, 2 i16), and whether B is
/// transposed. They are the whole `configuration`, and follow the header of the instructions.
void run_kernel(std::span<const std::byte> arguments, const DeviceMemory& configuration,
                const AddressSpace& memory);

}  // namespace gemmbench::stand_in
