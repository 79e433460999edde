#include "shapes/importers/tunable_op.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/logged_gemm.h"

namespace gemmbench {
namespace {

/// Whatever a spreadsheet puts between two cells.
constexpr std::string_view separators = ",;|\t \"";

/// The types of A, B and C. An operator that names one type has it throughout.
std::array<std::string, 3> types_of(const std::string& names) {
  static const RE2 first(R"((float[48]_[a-z0-9]+(?:_x2)?|c10::complex<\w+>|[a-z0-9]+)_?)");
  std::vector<std::string> types;
  re2::StringPiece rest(names);
  for (std::string type; RE2::Consume(&rest, first, &type);) {
    if (type.starts_with("c10::complex")) {
      type = type.ends_with("<float>") ? "c32" : "c64";
    }
    types.push_back(type == "tf32" ? "f32" : type);
  }
  if (!rest.empty() || (types.size() != 1 && types.size() != 3)) {
    throw InputError(fmt::format("expected one type or three, not '{}'", names));
  }
  types.resize(3, std::string(types[0]));
  return {types[0], types[1], types[2]};
}

void read_leading(LoggedOperand& operand, const std::string& text, int64_t rows, int64_t cols) {
  // PyTorch may give any leading dimension to a matrix of one column.
  const int64_t least = operand.transposed ? rows : cols;
  if (!text.empty() && parse_integer(text, "a leading dimension") > least) {
    operand.leading = parse_integer(text, "a leading dimension");
  }
}

}  // namespace

std::optional<std::string_view> find_tunable_op(std::string_view line) {
  const size_t marker = line.find("TunableOp_");
  if (marker == std::string_view::npos) {
    return std::nullopt;
  }
  // Only a row starts with the operator; PyTorch's own messages name it too.
  const size_t start = line.find_first_not_of(separators);
  if (line.find_first_of(separators, start) < marker) {
    return std::nullopt;
  }
  const size_t signature =
      line.find_first_not_of(separators, line.find_first_of(separators, marker));
  return line.substr(start, line.find_first_of(separators, signature) - start);
}

void read_tunable_op(std::string_view call, Reading& reading) {
  static const RE2 row(
      R"((\w+)tunableop_(\S+)_[ntc]{2}[,;|\t "]+([ntc])([ntc])_(\d+)_(\d+)_(\d+)(?:_b_(\d+))?)"
      R"((?:_ld_(\d+)_(\d+)_(\d+))?(?:_rw_\d+)?(?:_bias_(\w+))?)");
  enum { op, types, trans_a, trans_b, m, n, k, batch, lda, ldb, ldc, bias, field_count };
  std::array<std::string, field_count> field;
  const auto matches = [&](auto&... into) { return RE2::FullMatch(to_lower(call), row, &into...); };
  if (!std::apply(matches, field)) {
    throw InputError(fmt::format(
        "expected a row such as GemmTunableOp_Half_TN,tn_M_N_K_ld_LDA_LDB_LDC, not '{}'", call));
  }
  const auto [a_type, b_type, c_type] = types_of(field[types]);
  LoggedGemm gemm;
  gemm.shape = {field[batch].empty() ? 1 : parse_integer(field[batch], "the batch"),
                parse_integer(field[m], "m"), parse_integer(field[n], "n"),
                parse_integer(field[k], "k")};
  gemm.a = blas_operand(a_type, field[trans_a]);
  gemm.b = blas_operand(b_type, field[trans_b]);
  gemm.c = blas_operand(c_type, "n");
  read_leading(gemm.a, field[lda], gemm.shape.m, gemm.shape.k);
  read_leading(gemm.b, field[ldb], gemm.shape.k, gemm.shape.n);
  read_leading(gemm.c, field[ldc], gemm.shape.m, gemm.shape.n);
  if (field[op] == "gemmandbias" || (!field[bias].empty() && field[bias] != "none")) {
    reading.left_out.insert("bias");
  }
  if (field[op] == "scaledgemm") {
    reading.left_out.insert("input scales");
  }
  if (field[types] == "tf32") {
    reading.left_out.insert("computing in tf32");
  }
  add_row(gemm, reading);
}

}  // namespace gemmbench
