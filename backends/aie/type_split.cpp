#include "backends/aie/type_split.h"

#include <fmt/format.h>

#include <vector>

#include "backends/aie/array.h"
#include "backends/aie/fixed_point.h"
#include "harness/gemm/errors.h"

namespace gemmbench::aie {
namespace {

constexpr int bits_per_piece = 8;

/// Significant bits of an element as it is packed. Block scales vary along K, so they are
/// multiplied in; the others apply to the finished sums.
int packed_bits(const Type& type) {
  const FormatInfo& element = info(type.element);
  const int bits = element.is_integer() ? element.bits : element.precision();
  const bool scale_adds_bits = type.scaling == Scaling::block && type.scale != Format::e8m0;
  return bits + (scale_adds_bits ? info(type.scale).precision() : 0);
}

/// Whether values can be too small for a normal bf16.
bool reaches_subnormals(const Type& type) {
  if (part_format(type.element) == Format::f64) {
    return false;  // It never becomes bf16.
  }
  const int full_range = info(Format::bf16).exponent_bits;
  return info(type.element).exponent_bits >= full_range ||
         (type.scaling == Scaling::block && info(type.scale).exponent_bits >= full_range);
}

std::string describe_operand(const Type& type, Format piece, int pieces) {
  if (pieces == 1) {
    return fmt::format("{} as {}", to_string(type), info(piece).name);
  }
  return fmt::format("{} as {} {} pieces", to_string(type), pieces, info(piece).name);
}

}  // namespace

int TypeSplit::products() const {
  int total = 0;
  for (int pass = 0; pass < b_pieces; ++pass) {
    total += a_pieces_in_pass(pass);
  }
  return total;
}

TypeSplit split_types(const Problem& problem) {
  if (const auto reason = find_unsupported_types(problem)) {
    throw Unsupported(*reason);
  }
  const FormatInfo& output = info(problem.c.type.element);
  TypeSplit split{.parts = output.is_complex() ? 2 : 1};
  if (part_format(output.format) == Format::f64) {
    split.piece = Format::i8;
    split.a_pieces = split.b_pieces = fixed_point_bytes;
    split.orders = std::tuple_size_v<OrderSums>;
    split.fixed_point = true;
    return split;
  }
  if (output.is_integer()) {
    // Bytes even for i16, which the cores do multiply: its sums leave i32, and then depend on
    // whether a kernel wraps or saturates. Four i8 products take as long as one of i16.
    split.piece = Format::i8;
    split.orders = 4;
  }
  const auto pieces = [&](const Type& type) {
    return static_cast<int>(ceil_div(packed_bits(type), bits_per_piece));
  };
  split.a_pieces = pieces(problem.a.type);
  split.b_pieces = pieces(problem.b.type);
  return split;
}

std::string describe(const TypeSplit& split, const Problem& problem) {
  const Type native{.element = split.piece};
  std::vector<std::string> phrases;
  if (problem.a.type != native) {
    phrases.push_back(describe_operand(problem.a.type, split.piece, split.a_pieces));
  }
  if (problem.b.type != native && problem.b.type != problem.a.type) {
    phrases.push_back(describe_operand(problem.b.type, split.piece, split.b_pieces));
  }
  if (split.products() > 1) {
    phrases.push_back(fmt::format("{} products", split.products()));
  }
  return fmt::format("{}", fmt::join(phrases, ", "));
}

Contract contract_of(const Problem& problem) {
  return {.flushes_subnormals =
              reaches_subnormals(problem.a.type) || reaches_subnormals(problem.b.type)};
}

}  // namespace gemmbench::aie
