#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "harness/gemm/problem.h"

namespace gemmbench {

/// The buffers of a launch. The values are part of the plug-in interface.
enum class Slot : uint32_t { a, b, c, a_scales, b_scales, prepacked, workspace };
constexpr int max_workspaces = 4;
constexpr int slot_count = static_cast<int>(Slot::workspace) + max_workspaces;

/// The address of the first element of each buffer, on the host or on a device; null if unused.
struct Addresses {
  std::array<void*, slot_count> slots{};

  void* operator[](Slot slot) const { return slots[static_cast<size_t>(slot)]; }
  void*& operator[](Slot slot) { return slots[static_cast<size_t>(slot)]; }
  void* workspace(size_t index) const {
    return slots[static_cast<size_t>(Slot::workspace) + index];
  }
};

/// An operand in host memory, element by element, in any format and layout. It is plain rather than
/// fast: hot loops use its fields to walk memory themselves.
///
/// A and B are both seen as lines along K, so that one piece of code serves both: line i of A is
/// its row i, line j of B is its column j. The lines of C are its rows.
///
/// A tensor of a convolution is seen as it is stored: a batch for each image (or output channel of
/// the filter), a line for each channel, and the pixels along it.
struct MatrixView {
  MatrixView(const Problem& problem, Role role, const Addresses& addresses);

  Type type;
  bool conjugate;
  std::byte* data;
  std::byte* scales;
  int64_t batches;  ///< distinct ones: 1 if the operand is broadcast
  int64_t lines;
  int64_t length;
  int64_t batch_stride;  ///< strides are in cells
  int64_t line_stride;
  int64_t step;
  int lines_per_cell;  ///< at most one of these two is above 1
  int steps_per_cell;
  int cell_bytes;
  int64_t scales_per_line;

  std::byte* cell(int64_t batch, int64_t line, int64_t at) const {
    const int64_t index =
        batch * batch_stride + line / lines_per_cell * line_stride + at / steps_per_cell * step;
    return data + index * cell_bytes;
  }

  /// The stored bits of a real or integer element. Writes to one cell must come from one thread.
  uint64_t code(int64_t batch, int64_t line, int64_t at) const;
  void set_code(int64_t batch, int64_t line, int64_t at, uint64_t code) const;

  /// The stored element, without scale or conjugation. Writing rounds to nearest.
  std::complex<double> element(int64_t batch, int64_t line, int64_t at) const;
  void set_element(int64_t batch, int64_t line, int64_t at, std::complex<double> value) const;

  /// The scale that applies to an element; 1 without scales.
  std::byte* scale_address(int64_t batch, int64_t line, int64_t at) const;
  double scale(int64_t batch, int64_t line, int64_t at) const;
  void set_scale(int64_t batch, int64_t line, int64_t at, double value) const;

  /// What enters the product: the element, scaled and conjugated.
  std::complex<double> value(int64_t batch, int64_t line, int64_t at) const;
};

}  // namespace gemmbench
