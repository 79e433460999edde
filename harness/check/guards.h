#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "harness/check/findings.h"
#include "harness/check/strips.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench::check {

/// The memory of one slot: `bytes` from its first element on, with a guard band on each side.
struct Buffer {
  Slot slot;
  std::byte* data;
  int64_t bytes;
  int64_t guard;
};

/// Puts NaN, or a large value in a format that has none, in the guards and padding of an input, so
/// that reading them spoils the result even if they are multiplied by zero.
void guard_input(const Buffer& buffer, const MatrixView& view);

/// Puts a small number in the guards and padding of the output. A NaN would hide `C += x`.
void guard_output(const Buffer& buffer, const MatrixView& view);
std::optional<Damage> find_output_damage(const Buffer& buffer, const MatrixView& view);

/// Sets every element of the output to NaN, or to an unlikely integer.
void poison_output(const MatrixView& view);

/// Element `i` of a strip of the output, with whether it still holds the poison.
WrongElement wrong_element(const MatrixView& view, const Strip& strip, int i, double got,
                           std::optional<double> want);

}  // namespace gemmbench::check
