#include "backends/support/blas_mapping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

struct Axis {
  int64_t size;
  int64_t stride;  ///< in cells
  bool packed;     ///< neighbours along it share a cell
};

/// An operand as a matrix of the column-major call.
struct Matrix {
  Role role;
  Axis rows;
  Axis cols;
  int codes_per_cell;
  bool conjugate;
};

Matrix describe(const Problem& problem, Role role, bool swapped) {
  const Operand& operand = problem.operand(role);
  const FormatInfo& format = info(operand.type.element);
  const bool narrow = format.codes_per_cell() > 1;
  const CellGrid cells = cell_grid(problem, role);
  const bool packed_along_rows =
      role != Role::c && (role == Role::b) == (operand.packing == Packing::k);
  const Axis rows{cells.rows, operand.row_stride, narrow && packed_along_rows};
  const Axis cols{cells.cols, operand.col_stride, narrow && !packed_along_rows};
  return {role, swapped ? cols : rows, swapped ? rows : cols, format.codes_per_cell(),
          operand.conjugate && format.is_complex()};
}

/// A stride along an axis of one cell is never used, so it may be anything.
bool is_contiguous(const Axis& inner, const Axis& outer) {
  return !outer.packed && (inner.size <= 1 || outer.size == 0 || inner.stride == 1);
}

/// The leading dimension, in cells, if `inner` is the contiguous axis and its lines do not overlap.
std::optional<int64_t> leading_dimension(const Axis& inner, const Axis& outer) {
  if (!is_contiguous(inner, outer)) {
    return std::nullopt;
  }
  const int64_t least = std::max<int64_t>(inner.size, 1);
  if (outer.size <= 1 || inner.size == 0) {
    return least;
  }
  return outer.stride >= least ? std::optional(outer.stride) : std::nullopt;
}

std::optional<BlasMatrix> map_matrix(const Problem& problem, Role role, bool swapped) {
  const Matrix matrix = describe(problem, role, swapped);
  const auto mapped = [&](BlasOp op, int64_t ld) {
    return BlasMatrix{role, op, ld * matrix.codes_per_cell,
                      problem.operand(role).batch_stride * matrix.codes_per_cell};
  };
  if (const auto ld = leading_dimension(matrix.rows, matrix.cols); ld && !matrix.conjugate) {
    return mapped(BlasOp::none, *ld);
  }
  if (const auto ld = leading_dimension(matrix.cols, matrix.rows); ld && role != Role::c) {
    return mapped(matrix.conjugate ? BlasOp::adjoint : BlasOp::transpose, *ld);
  }
  return std::nullopt;
}

std::string explain_refusal(const Problem& problem, Role role) {
  const Matrix matrix = describe(problem, role, false);
  const char name = "ABC"[static_cast<int>(role)];
  if (leading_dimension(matrix.rows, matrix.cols) || leading_dimension(matrix.cols, matrix.rows)) {
    return fmt::format(
        "{} is conjugated but has C's major order; a BLAS conjugates only what it "
        "also transposes",
        name);
  }
  const bool contiguous =
      is_contiguous(matrix.rows, matrix.cols) || is_contiguous(matrix.cols, matrix.rows);
  return fmt::format("{} has row stride {} and column stride {}; a BLAS needs {}", name,
                     matrix.rows.stride, matrix.cols.stride,
                     contiguous                  ? "a leading dimension that keeps the lines apart"
                     : matrix.codes_per_cell > 1 ? "a stride of 1 along the packed axis"
                                                 : "one of them to be 1");
}

}  // namespace

BlasCall map_to_blas(const Problem& problem, int64_t max_size) {
  Role refused = Role::c;
  // A C of one row or column has both major orders, and a conjugation may suit only one of them.
  for (const bool swapped : {true, false}) {
    const auto a = map_matrix(problem, Role::a, swapped);
    const auto b = map_matrix(problem, Role::b, swapped);
    const auto c = map_matrix(problem, Role::c, swapped);
    if (!c) {
      continue;
    }
    if (!a || !b) {
      refused = a ? Role::b : Role::a;
      continue;
    }
    const int64_t largest = std::max({problem.m, problem.n, problem.k, a->ld, b->ld, c->ld});
    if (largest > max_size) {
      throw Unsupported(fmt::format(
          "a size or leading dimension is {}; the library takes at most {}", largest, max_size));
    }
    return swapped ? BlasCall{problem.n, problem.m, problem.k, *b, *a, *c}
                   : BlasCall{problem.m, problem.n, problem.k, *a, *b, *c};
  }
  throw Unsupported(explain_refusal(problem, refused));
}

Format compute_format(const Problem& problem) {
  const Format output = problem.c.type.element;
  return info(output).bits < 32 ? Format::f32 : output;
}

BlasScalar::BlasScalar(std::complex<double> value, Format format) {
  const Format part = part_format(format);
  const size_t width = info(part).bits / 8;
  const std::array codes = {encode(part, value.real()), encode(part, value.imag())};
  std::memcpy(bytes.data(), codes.data(), width);
  std::memcpy(bytes.data() + width, &codes[1], width);
}

}  // namespace gemmbench
