#pragma once

#include "backends/support/host_gemm/engine.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench::host_gemm {

struct Window;

/// Whether the problem is in f64 or a complex type, whose elements take more than a word.
bool is_wide(const Problem& problem);

/// Presents such a problem to the rest of the kernel as one whose elements are words.
///
/// A complex product becomes a real one of twice the length. Streamed lines stay pairs (x, y), and
/// each packed line of pairs (u, v) becomes two: (u, -v) yields the real part, and (v, u) the
/// other.
class WideProduct {
 public:
  WideProduct(const Problem& problem, Role packed);

  /// Its operands are typed f32. The strides of one that is gathered only show which way it runs.
  const Problem& in_words() const { return in_words_; }
  /// Whether an operand's words must come from `read_lines`, since they are not stored as lines.
  bool gathers(Role role) const;

  void bind(const Addresses& addresses) { addresses_ = addresses; }

  /// Writes to[line][word], with zeros past the end of K.
  void read_lines(Role role, const Window& window, uint32_t* to, int64_t stride) const;
  /// Puts the sums of some streamed lines times some packed ones into C.
  void write(const Window& streamed, const Window& packed, const uint32_t* sums,
             int64_t stride) const;

 private:
  Problem problem_;
  Role packed_;
  Problem in_words_;
  Addresses addresses_;
};

}  // namespace gemmbench::host_gemm
