#include "tests/backends/aie/stand_in_driver/firmware.h"

#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>

namespace gemmbench::stand_in {
namespace {

struct Design {
  uint32_t m;
  uint32_t n;
  uint32_t k;
  uint32_t input;
  uint32_t b_transposed;

  bool operator==(const Design&) const = default;
};

void require(bool holds, const std::string& complaint) {
  if (!holds) {
    throw std::runtime_error(complaint);
  }
}

template <typename Value>
Value read(std::span<const std::byte> bytes, size_t offset) {
  require(offset + sizeof(Value) <= bytes.size(), "a read is past the end of its buffer");
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <typename Input, typename Sum>
void multiply(const Design& design, const std::byte* a_bytes, const std::byte* b_bytes,
              std::byte* c_bytes, Sum (*widen)(Input)) {
  const auto* a = reinterpret_cast<const Input*>(a_bytes);
  const auto* b = reinterpret_cast<const Input*>(b_bytes);
  auto* c = reinterpret_cast<Sum*>(c_bytes);
  for (size_t row = 0; row < design.m; ++row) {
    for (size_t column = 0; column < design.n; ++column) {
      Sum sum = 0;
      for (size_t at = 0; at < design.k; ++at) {
        sum += widen(a[row * design.k + at]) *
               widen(b[design.b_transposed != 0 ? column * design.k + at : at * design.n + column]);
      }
      c[row * design.n + column] = sum;
    }
  }
}

float widen_bf16(uint16_t bits) {
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

template <typename Input>
uint32_t widen_integer(Input value) {
  return static_cast<uint32_t>(int32_t{value});
}

}  // namespace

void run_kernel(std::span<const std::byte> arguments, const DeviceMemory& configuration,
                const AddressSpace& memory) {
  // The offsets are those that mlir-aie and IREE declare in their xclbins.
  require(read<uint64_t>(arguments, 0x00) == 3, "the opcode is not that of a transaction stream");
  const DeviceMemory& instructions = memory(read<uint64_t>(arguments, 0x08));
  require(instructions.in_heap, "the instructions are not in the device's heap");
  require(read<uint32_t>(instructions.bytes, 0) != 0, "the instructions are all zero");
  require(read<uint32_t>(arguments, 0x10) * 4 == read<uint32_t>(instructions.bytes, 12),
          "the count of instructions is wrong");
  const auto design = read<Design>(instructions.bytes, 16);
  require(design == read<Design>(configuration.bytes, 0), "the array holds another design");

  const auto operand = [&](size_t offset, size_t rows, size_t row_bytes) {
    DeviceMemory& buffer = memory(read<uint64_t>(arguments, offset));
    require(!buffer.in_heap, "an operand is not in host memory");
    require(buffer.bytes.size() >= rows * row_bytes, "an operand's buffer is too small");
    return buffer.bytes.data();
  };
  const size_t depth_bytes = size_t{design.k} * (design.input == 1 ? 1 : 2);
  const std::byte* a = operand(0x14, design.m, depth_bytes);
  const std::byte* b = operand(0x1C, design.n, depth_bytes);
  std::byte* c = operand(0x24, design.m, size_t{design.n} * 4);
  if (design.input == 0) {
    multiply(design, a, b, c, widen_bf16);
  } else if (design.input == 1) {
    multiply(design, a, b, c, widen_integer<int8_t>);
  } else {
    multiply(design, a, b, c, widen_integer<int16_t>);
  }
}

}  // namespace gemmbench::stand_in
