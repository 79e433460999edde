#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/gemm/matrix_view.h"

namespace gemmbench::check {

/// The data of a launch. docs/check.md says what each is for.
enum class Fill { exact, normal, cancelling, short_chain, rounding, subnormal, special };

/// "E", "N", "C", "S", "R", "H" or "X".
std::string_view letter_of(Fill fill);
std::string_view to_string(Fill fill);

struct WrongElement {
  int64_t batch = 0;
  int64_t row = 0;
  int64_t col = 0;
  int part = 0;  ///< 1 for an imaginary part
  double got = 0;
  std::optional<double> want;  ///< empty if all that is known is that it is finite
  bool unwritten = false;      ///< it still holds the poison
};

/// A write to memory that the kernel must leave alone.
struct Damage {
  enum class Region { before, after, padding, content };

  Slot slot = Slot::c;
  Region region = Region::content;
  /// Bytes from the first element to the first changed byte or, in an input, to its page.
  int64_t offset = 0;
};

/// What a judge saw in the output of one launch. The two parts of a complex element count as two.
struct Findings {
  static constexpr size_t max_elements = 1024;
  static constexpr int map_rows = 16;
  static constexpr int map_cols = 64;

  Fill fill = Fill::exact;
  Shape shape;  ///< of the output's view; k is not used
  /// For a convolution, the extents of the pixels that a row of that view runs over.
  std::vector<int64_t> pixel_grid;
  int64_t judged = 0;
  int64_t wrong = 0;
  int64_t unwritten = 0;
  /// Up to `max_elements` of the wrong ones. The first is the first by batch, row and column.
  std::vector<WrongElement> elements;
  /// Which have a wrong element; empty if there is none.
  std::vector<bool> batches;
  std::vector<bool> rows;
  std::vector<bool> cols;
  /// Wrong elements of all batches by region, with min(m, map_rows) x min(n, map_cols) in use.
  std::array<std::array<int64_t, map_cols>, map_rows> map{};
  std::vector<Damage> damage;

  /// For a sampled fill: errors as multiples of what the contract explains.
  double max_z = 0;
  double rms_z = 0;
  bool imprecise = false;  ///< the errors are too large taken together
  std::optional<double> effective_bits;

  /// Exact passes that were right before this one: above 0, the fault may be intermittent.
  int earlier_passes = 0;
  bool timed = false;  ///< the launch was the last timed one

  /// Whether every value of the output was judged.
  bool is_complete() const { return judged >= shape.batch * shape.m * shape.n; }
  /// Whether a wrong value is NaN or infinite, and not the poison. Overflow of an 8-bit output
  /// gives both, so the poison is then no sign that a value was left unwritten.
  bool has_computed_nan() const;
  bool has_unwritten() const { return unwritten > 0 && !has_computed_nan(); }
  bool right() const { return wrong == 0 && damage.empty() && !imprecise; }
  void add(const WrongElement& element);
};

/// One line that says what is wrong, with an example.
std::string summarise(const Findings& findings);

}  // namespace gemmbench::check
