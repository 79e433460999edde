#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>

#include "harness/gemm/convolution.h"
#include "harness/gemm/type.h"

namespace gemmbench {

enum class Role { a, b, c };

/// The axis along which neighbouring narrow codes share a cell.
enum class Packing : uint32_t { k, mn };

/// Where the elements of one matrix are. Rows and columns are those of the product: A is MxK, B is
/// KxN and C is MxN, however they are stored. Strides and the offset count cells (see FormatInfo),
/// which are elements for formats of 8 bits or more, and are never negative.
///
/// Scales are dense, in a buffer of their own: [batch][row of A or column of B][block along K].
/// A batch stride of 0 shares the scales too, and a tensor scale is one number for all batches.
struct Operand {
  Type type;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
  int64_t batch_stride = 0;
  /// From a 256-byte boundary to the first element. Addresses given to a kernel include it.
  int64_t offset = 0;
  /// Only says how the layout was named and what its dense strides are. Kernels go by the strides.
  bool transposed = false;
  bool conjugate = false;
  Packing packing = Packing::k;
  /// Weights, which a kernel may rearrange ahead of time under --prepack.
  bool constant = false;

  bool operator==(const Operand&) const = default;
};

struct Shape {
  int64_t batch = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  bool operator==(const Shape&) const = default;
};

/// C = alpha * A * B + beta * C, for each batch. Integer results wrap. With beta = 0, C is not
/// read.
///
/// With `convolution`, A, B and C are its tensors (see `tensor_of`), and their strides are 0. The
/// sizes are those of the implicit product, with a batch for each group; alpha is 1 and beta 0.
struct Problem {
  int64_t batch = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Operand a;
  Operand b;
  Operand c;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  std::optional<Convolution> convolution;

  const Operand& operand(Role role) const {
    return role == Role::a ? a : (role == Role::b ? b : c);
  }
  Operand& operand(Role role) { return role == Role::a ? a : (role == Role::b ? b : c); }
  Shape shape() const { return {batch, m, n, k}; }
  bool operator==(const Problem&) const = default;
};

/// The problem that computes a convolution, with the operands' types taken from `like`. Throws an
/// InputError if the geometry is impossible.
///
///     direction         A       B       C       m             n             k
///     forward           input   filter  output  output pixels K / groups    C / groups * taps
///     backward data     output  filter  input   input pixels  C / groups    K / groups * taps
///     backward weights  output  input   filter  K / groups    C / groups * taps  output pixels
Problem convolution_problem(const Convolution& convolution, const Problem& like);
/// The tensor that has this role in the convolution's direction.
Tensor tensor_of(const Convolution& convolution, Role role);

/// "MxNxK", or "BxMxNxK" if there is not exactly one batch.
std::string to_string(const Shape& shape);
/// "bf16,mxfp4,f32".
std::string types_of(const Problem& problem);
/// The shape, or a convolution's geometry.
std::string sizes_of(const Problem& problem);
/// A letter each for A and B: n, t, j (conjugate) or h (both); or a convolution's layout.
std::string layout_of(const Problem& problem);

/// The size of one batch of an operand, in cells.
struct CellGrid {
  int64_t rows;
  int64_t cols;
};
CellGrid cell_grid(const Problem& problem, Role role);

/// The operand with the strides that it would have without padding or broadcast.
Operand dense_operand(const Problem& problem, Role role);

/// The same problem at another size. Padding, inner strides, broadcast and offsets carry over.
Problem resized(const Problem& problem, const Shape& shape);

/// Bytes from the first element of an operand to the end of its last.
int64_t data_bytes(const Problem& problem, Role role);
/// Scales in a row of A or a column of B, and the bytes of all of them; 0 without scales.
int64_t scales_per_row(const Problem& problem, Role role);
int64_t scale_bytes(const Problem& problem, Role role);

/// Useful operations: two for a real multiply-add, eight for a complex one. A convolution has the
/// same number in each direction: a multiply-add for each output, tap and channel of its group.
double flops(const Problem& problem);
/// The least memory traffic: each element and scale once, and C twice if it is read.
double traffic_bytes(const Problem& problem);

/// Throws an InputError if a size is negative or overflows, or if elements of C overlap.
void validate(const Problem& problem);

/// Why no backend can run this combination of types, or nothing if one could.
std::optional<std::string> find_unsupported_types(const Problem& problem);

}  // namespace gemmbench
