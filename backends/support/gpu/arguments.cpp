#include "backends/support/gpu/arguments.h"

#include <fmt/format.h>

#include <cstring>

namespace gemmbench::gpu {

size_t size_of(const Argument& argument) {
  constexpr size_t tensor_map_bytes = 128;
  if (argument.kind == Argument::Kind::scalar) {
    return argument.bytes;
  }
  return argument.kind == Argument::Kind::buffer ? sizeof(void*) : tensor_map_bytes;
}

PackedArguments::PackedArguments(const Launch& launch, const Addresses& addresses,
                                 Runtime* runtime) {
  for (const Argument& argument : launch.arguments) {
    const size_t size = size_of(argument);
    const size_t offset = (size_ + size - 1) / size * size;
    size_ = offset + size;
    if (size_ > max_bytes) {
      throw Unsupported(
          fmt::format("the arguments of {} take more than {} bytes", launch.entry, max_bytes));
    }
    std::byte* place = &storage_[offset];
    pointers_.push_back(place);
    if (argument.kind != Argument::Kind::tensor_map) {
      int64_t value = argument.values.empty() ? 0 : argument.values[0];
      if (argument.kind == Argument::Kind::buffer) {
        value += reinterpret_cast<intptr_t>(addresses[argument.slot]);
      }
      std::memcpy(place, &value, size);
    } else if (runtime != nullptr) {
      runtime->encode_tensor_map(argument, addresses[argument.slot], {place, size});
    } else {
      throw Unsupported("this device has no tensor maps");
    }
  }
}

}  // namespace gemmbench::gpu
