#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/gemm/matrix_view.h"

namespace gemmbench::aie {

/// Where a stretch of an operand starts: a row of A or a column of B, and a position along K.
struct LineStart {
  int64_t batch = 0;
  int64_t line = 0;
  int64_t at = 0;
};

/// Reads stretches of A or B along K, in any format and layout.
///
/// In a complex problem, positions count real numbers. A column of B is (re, im, ...), and each row
/// of A gives two lines: (re, -im, ...) for the real part of C, and (im, re, ...) for the other.
class LineReader {
 public:
  LineReader(const Problem& problem, Role role, int parts);

  /// The values, with block scales multiplied in.
  void read(const MatrixView& view, const LineStart& start, std::span<double> values) const;
  /// Integers, modulo 2^32.
  static void read(const MatrixView& view, const LineStart& start, std::span<uint32_t> values);

  /// The row or tensor scale, which `read` leaves out; 1 if there is none.
  double line_scale(const MatrixView& view, const LineStart& start) const;

 private:
  void read_complex(const MatrixView& view, const LineStart& start, std::span<double> values) const;
  void read_narrow(const MatrixView& view, const LineStart& start, std::span<double> values) const;

  int parts_;
  int lines_per_row_;
  std::vector<float> decoded_;  ///< by code, for formats of up to 16 bits
};

}  // namespace gemmbench::aie
