#include "harness/check/convolution/plane_operands.h"

#include <array>
#include <cstring>

#include "harness/check/codec.h"

namespace gemmbench::check {
namespace {

Addresses addresses_of(const Operands& operands) {
  return {{operands.a.data, operands.b.data, operands.c.data}};
}

/// In every format that a convolution takes, a code of all zeros is zero.
template <class Code>
void gather_codes(const MatrixView& view, int64_t start, int64_t step,
                  std::span<const int64_t> offsets, double* values) {
  std::array<Code, max_strip> codes;
  for (size_t i = 0; i < offsets.size(); ++i) {
    codes[i] = 0;
    if (offsets[i] >= 0) {
      std::memcpy(&codes[i], view.data + (start + offsets[i] * step) * sizeof(Code), sizeof(Code));
    }
  }
  decode_values(view.type.element, reinterpret_cast<const std::byte*>(codes.data()), sizeof(Code),
                static_cast<int>(offsets.size()), values);
}

}  // namespace

PlaneOperands::PlaneOperands(const Operands& operands)
    : a(operands.problem, Role::a, addresses_of(operands)),
      b(operands.problem, Role::b, addresses_of(operands)),
      c(operands.problem, Role::c, addresses_of(operands)),
      map(operands.problem.convolution.value()),
      groups(operands.problem.batch) {}

Strip plane_strip(const PlaneMatrix& matrix, int64_t group, int64_t line, int64_t at, int64_t first,
                  int64_t count) {
  const auto [outer, channel] = matrix.place(group, line, at);
  return {.batch = outer, .line = channel, .at = first, .count = static_cast<int>(count)};
}

void gather(const MatrixView& view, int64_t start, int64_t step, std::span<const int64_t> offsets,
            double* values) {
  switch (view.cell_bytes) {
    case 1:
      return gather_codes<uint8_t>(view, start, step, offsets, values);
    case 2:
      return gather_codes<uint16_t>(view, start, step, offsets, values);
    case 4:
      return gather_codes<uint32_t>(view, start, step, offsets, values);
    default:
      return gather_codes<uint64_t>(view, start, step, offsets, values);
  }
}

}  // namespace gemmbench::check
