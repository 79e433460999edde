#pragma once

#include <cstdint>
#include <functional>

#include "harness/gemm/matrix_view.h"

// The one walk over an operand, whatever its format, packing and strides. It knows lines and
// positions along them, and nothing of what they are multiplied with.

namespace gemmbench::check {

constexpr int max_strip = 1024;

/// Up to `max_strip` neighbouring elements: along one line, or across lines at one position.
struct Strip {
  int64_t batch = 0;
  int64_t line = 0;
  int64_t at = 0;
  int count = 1;
  bool along = true;
  int part = 0;  ///< 1 for the imaginary parts

  int64_t line_of(int i) const { return along ? line : line + i; }
  int64_t at_of(int i) const { return along ? at + i : at; }
};

inline int part_count(const MatrixView& view) {
  return info(view.type.element).is_complex() ? 2 : 1;
}

/// The scales of `view` as an unscaled matrix of their own: a line for each of its lines, or one
/// element in all for a tensor scale.
MatrixView scales_of(const MatrixView& view);

/// Whether some elements may share an address, a broadcast batch aside.
bool is_aliased(const MatrixView& view);

/// Whether all lines are one line in memory.
inline bool repeats_one_line(const MatrixView& view) {
  return view.line_stride == 0 && view.lines > 1 && view.lines_per_cell == 1;
}

/// Whether elements overlap in some other way than by a broadcast batch or line.
inline bool is_tangled(MatrixView view) {
  view.lines = repeats_one_line(view) ? 1 : view.lines;
  return is_aliased(view);
}

/// Where a strip starts, and the bytes from one of its cells to the next.
std::byte* strip_address(const MatrixView& view, const Strip& strip);
int64_t strip_stride(const MatrixView& view, const Strip& strip);

/// The stored values, without scales or conjugation.
void read_strip(const MatrixView& view, const Strip& strip, double* values);
void write_strip(const MatrixView& view, const Strip& strip, const double* values);

/// Visits every cell once, in the order of memory, on several threads if the view is large. A strip
/// starts at a multiple of `max_strip`. Where cells are packed across it, it names their first
/// codes.
void for_each_strip(const MatrixView& view, const std::function<void(const Strip&)>& visit);

template <class T>
using StripSource = std::function<void(const Strip&, T* values)>;

/// Sets every element to what `source` gives for it; T is float or double. Codes in a cell that are
/// no elements are set to all ones.
template <class T>
void fill_operand(const MatrixView& view, const StripSource<T>& source);

}  // namespace gemmbench::check
