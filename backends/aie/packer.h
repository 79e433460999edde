#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/aie/fixed_point.h"
#include "backends/aie/line_reader.h"
#include "backends/aie/type_split.h"

namespace gemmbench::aie {

/// The part of A or B that goes into one launch.
struct Panel {
  LineStart start;
  int64_t lines = 0;
  int64_t length = 0;
  int64_t padded_length = 0;
};

/// What packing took out of a line, for recombination to put back.
struct LineTerms {
  double factor = 1;  ///< reals: the line is this times the sum of its pieces
  uint32_t sum = 0;   ///< integers: of the packed values, modulo 2^32
};

/// Turns panels of one operand into dense, zero-padded lines of pieces.
///
/// The cores flush subnormals, so each line that is decoded is first brought into a safe range by a
/// power of two. They multiply signed bytes only, so each unsigned byte of an integer has 128 taken
/// off.
class Packer {
 public:
  Packer(const Problem& problem, Role role, const TypeSplit& split, int threads);

  /// Writes piece p of the panel to `pieces[p]`, line after line.
  void pack(const MatrixView& view, const Panel& panel, std::span<std::byte* const> pieces);

  /// For each line of the last panel.
  std::span<const LineTerms> terms() const { return terms_; }
  std::span<const FixedPointLine> fixed_point_lines() const { return fixed_point_lines_; }
  /// What each integer had taken off.
  uint32_t offset() const { return offset_; }

 private:
  LineReader reader_;
  TypeSplit split_;
  uint32_t offset_;
  /// bf16 is only copied, unless the other operand is decoded: a line of that may be raised, and
  /// must then meet none that is near overflow.
  bool verbatim_;
  int threads_;
  std::vector<LineTerms> terms_;
  std::vector<FixedPointLine> fixed_point_lines_;
};

}  // namespace gemmbench::aie
