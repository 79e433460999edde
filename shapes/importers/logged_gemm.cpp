#include "shapes/importers/logged_gemm.h"

#include <fmt/format.h>

#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

std::optional<Type> find_type(std::string_view name) {
  try {
    return parse_type(name);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string size_text(int64_t size) {
  return size == LoggedGemm::dynamic ? "D" : std::to_string(size);
}

char layout_letter(const LoggedOperand& operand) {
  return "ntjh"[(operand.transposed ? 1 : 0) + (operand.conjugate ? 2 : 0)];
}

/// Narrow codes share cells along the contiguous axis, and a row's strides count cells.
void add_storage(const LoggedOperand& operand, Role role, int codes_per_cell, Fields& row,
                 Reading& reading) {
  const std::string letter(1, "abc"[static_cast<int>(role)]);
  if (codes_per_cell > 1 && role != Role::c && operand.transposed == (role == Role::a)) {
    row[letter + "_packing"] = std::string("mn");
  }
  if (codes_per_cell > 1 && role == Role::c && operand.transposed) {
    reading.left_out.insert("the packing of a column-major C");
    return;
  }
  if (operand.leading.value_or(0) % codes_per_cell != 0 ||
      operand.batch_stride.value_or(0) % codes_per_cell != 0) {
    reading.left_out.insert("strides that split a byte");
    return;
  }
  if (operand.leading) {
    row["ld" + letter] = std::to_string(*operand.leading / codes_per_cell);
  }
  if (operand.batch_stride) {
    row[letter + "_batch_stride"] = std::to_string(*operand.batch_stride / codes_per_cell);
  }
}

}  // namespace

LoggedOperand blas_operand(std::string type, std::string_view transpose) {
  const std::string letter = to_lower(transpose);
  if (letter != "n" && letter != "t" && letter != "c") {
    throw InputError(fmt::format("a transpose must be N, T or C, not '{}'", transpose));
  }
  return {.type = std::move(type), .transposed = letter == "n", .conjugate = letter == "c"};
}

std::optional<std::string> block_scaled(std::string_view element, std::string_view scale,
                                        int64_t block) {
  const std::optional<Type> plain = find_type(element);
  const std::optional<Type> scale_type = scale == "e8m0" ? Type{Format::e8m0} : find_type(scale);
  if (!plain || !scale_type || !std::in_range<int>(block)) {
    return std::nullopt;
  }
  // Only the types that have a name read back as themselves.
  const Type type{plain->element, Scaling::block, scale_type->element, static_cast<int>(block)};
  return find_type(to_string(type)) == type ? std::optional(to_string(type)) : std::nullopt;
}

void add_row(LoggedGemm gemm, Reading& reading) {
  Fields row = {{"name", gemm.name},
                {"batch", size_text(gemm.shape.batch)},
                {"m", size_text(gemm.shape.m)},
                {"n", size_text(gemm.shape.n)},
                {"k", size_text(gemm.shape.k)},
                {"alpha", gemm.alpha},
                {"beta", gemm.beta},
                {"c_layout", gemm.c.transposed ? "t" : "n"}};
  for (const Role role : {Role::a, Role::b, Role::c}) {
    LoggedOperand& operand = gemm.operand(role);
    const std::optional<Type> type = find_type(operand.type);
    if (!type) {
      reading.skipped = fmt::format("as unsupported: no backend has the type '{}'", operand.type);
      return;
    }
    operand.conjugate = operand.conjugate && info(type->element).is_complex();
    if (gemm.shape.batch == 1) {
      operand.batch_stride.reset();
    }
    row[fmt::format("{}_type", "abc"[static_cast<int>(role)])] = operand.type;
    add_storage(operand, role, info(type->element).codes_per_cell(), row, reading);
  }
  row["layout"] = std::string{layout_letter(gemm.a), layout_letter(gemm.b)};
  reading.rows.push_back(std::move(row));
}

int64_t checked_product(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    throw InputError(fmt::format("{} x {} overflows", left, right));
  }
  return product;
}

}  // namespace gemmbench
