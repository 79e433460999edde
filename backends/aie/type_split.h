#pragma once

#include <algorithm>
#include <string>

#include "harness/gemm/contract.h"
#include "harness/gemm/problem.h"

namespace gemmbench::aie {

/// How a problem's elements become sums of pieces that the cores can multiply.
///
/// A real number is cut into bf16 pieces, the largest first, and an integer into its bytes, the
/// lowest first. The product of pieces i and j counts only while i + j < `orders`: the others are
/// below the precision of f32, or vanish modulo 2^32.
struct TypeSplit {
  Format piece = Format::bf16;
  int a_pieces = 1;
  int b_pieces = 1;
  int orders = 3;
  /// 2 for complex problems, which run as real ones of twice the rows and twice the depth.
  int parts = 1;
  bool fixed_point = false;  ///< f64, as the bytes of fixed_point.h; every product counts

  bool is_of_integers() const { return piece == Format::i8 && !fixed_point; }

  /// There is one pass for each piece of B, with this many pieces of A stacked along M.
  int a_pieces_in_pass(int pass) const { return std::min(a_pieces, orders - pass); }
  int products() const;
};

/// Throws Unsupported for types that make no product.
TypeSplit split_types(const Problem& problem);

/// "f32 as 3 bf16 pieces, 6 products"; empty if the cores take both operands as they are.
std::string describe(const TypeSplit& split, const Problem& problem);

Contract contract_of(const Problem& problem);

}  // namespace gemmbench::aie
