#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "harness/gemm/problem.h"

namespace gemmbench {

enum class BlasOp { none, transpose, adjoint };

/// One matrix of a BLAS call. Its strides count elements, narrow codes included.
struct BlasMatrix {
  Role role = Role::a;  ///< which of the problem's operands it is
  BlasOp op = BlasOp::none;
  int64_t ld = 1;
  int64_t batch_stride = 0;
};

/// A column-major call: c (m x n) = alpha * op(left) * op(right) + beta * c. Where the problem's C
/// is row-major, this is the transposed product, with B on the left.
struct BlasCall {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  BlasMatrix left;
  BlasMatrix right;
  BlasMatrix c;

  bool swapped() const { return left.role == Role::b; }
  const BlasMatrix& matrix(Role role) const {
    return role == Role::c ? c : (role == left.role ? left : right);
  }
};

/// How to hand `problem` to a BLAS whose integers hold `max_size`. Throws Unsupported, with the
/// reason, if no call expresses its layout. Whether the library has the types is for the caller.
BlasCall map_to_blas(const Problem& problem,
                     int64_t max_size = std::numeric_limits<int32_t>::max());

/// CBLAS's number for an operation, which rocBLAS uses too.
constexpr int cblas_code(BlasOp op) {
  return 111 + static_cast<int>(op);
}

/// The format in which a GPU's BLAS sums, and takes alpha and beta.
Format compute_format(const Problem& problem);

/// Alpha or beta in that format, for a call that takes its address.
struct BlasScalar {
  BlasScalar(std::complex<double> value, Format format);

  alignas(16) std::array<std::byte, 16> bytes{};
};

}  // namespace gemmbench
