#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shapes/importers/tally.h"

namespace gemmbench {

/// An operand as libraries and compilers describe one. Strides count elements, even of 4 bits, and
/// are dense where absent.
struct LoggedOperand {
  std::string type;
  bool transposed = false;  ///< its columns are contiguous, not its rows
  bool conjugate = false;
  std::optional<int64_t> leading;
  std::optional<int64_t> batch_stride;
};

struct LoggedGemm {
  static constexpr int64_t dynamic = INT64_MIN;  ///< a size of D

  std::string name;
  Shape shape;
  LoggedOperand a;
  LoggedOperand b;
  LoggedOperand c;
  std::string alpha;
  std::string beta;

  LoggedOperand& operand(Role role) { return role == Role::a ? a : (role == Role::b ? b : c); }
};

/// An operand of BLAS, which is column-major, with the transpose argument N, T or C.
LoggedOperand blas_operand(std::string type, std::string_view transpose);

/// The type of `element` with a scale of type `scale` for each `block` along K, if there is one.
std::optional<std::string> block_scaled(std::string_view element, std::string_view scale,
                                        int64_t block);

/// Appends the row of `gemm`, or says that it is skipped if a type has no name here.
void add_row(LoggedGemm gemm, Reading& reading);

/// Throws an InputError if the product overflows.
int64_t checked_product(int64_t left, int64_t right);

}  // namespace gemmbench
