#include "backends/aie/mlir.h"

#include <fmt/format.h>

#include <map>

namespace gemmbench::aie {
namespace {

const std::map<Format, std::string_view> element_names = {
    {Format::f64, "f64"},
    {Format::f32, "f32"},
    {Format::f16, "f16"},
    {Format::bf16, "bf16"},
    {Format::i32, "i32"},
    {Format::i16, "i16"},
    {Format::i8, "i8"},
    {Format::e4m3fn, "f8E4M3FN"},
    {Format::e5m2, "f8E5M2"},
    {Format::e4m3fnuz, "f8E4M3FNUZ"},
    {Format::e5m2fnuz, "f8E5M2FNUZ"},
};

bool is_plain_tensor(const Problem& problem, Role role) {
  const Operand& operand = problem.operand(role);
  const Operand dense = dense_operand(problem, role);
  return !operand.type.is_scaled() && element_names.contains(operand.type.element) &&
         operand.row_stride == dense.row_stride && operand.col_stride == dense.col_stride &&
         (problem.batch == 1 || operand.batch_stride == dense.batch_stride);
}

/// The letters of an operand's dimensions, as it is stored.
std::string axes(const Problem& problem, Role role) {
  std::string letters = role == Role::a ? "mk" : (role == Role::b ? "kn" : "mn");
  if (problem.operand(role).transposed) {
    std::swap(letters[0], letters[1]);
  }
  return (problem.batch == 1 ? "" : "b") + letters;
}

std::string tensor_type(const Problem& problem, Role role) {
  const std::map<char, int64_t> sizes = {
      {'b', problem.batch}, {'m', problem.m}, {'n', problem.n}, {'k', problem.k}};
  std::string shape;
  for (const char axis : axes(problem, role)) {
    shape += fmt::format("{}x", sizes.at(axis));
  }
  return fmt::format("tensor<{}{}>", shape, element_names.at(problem.operand(role).type.element));
}

/// Transposes are indexing maps: the named transposing ops are gone from MLIR.
std::string operation(const Problem& problem) {
  std::string name = problem.batch == 1 ? "linalg.matmul" : "linalg.batch_matmul";
  if (!problem.a.transposed && !problem.b.transposed) {
    return name;
  }
  std::vector<std::string> maps;
  for (const Role role : {Role::a, Role::b, Role::c}) {
    maps.push_back(fmt::format("affine_map<({}m, n, k) -> ({})>", problem.batch == 1 ? "" : "b, ",
                               fmt::join(axes(problem, role), ", ")));
  }
  return fmt::format("{}\n    indexing_maps = [\n      {}]", name, fmt::join(maps, ",\n      "));
}

}  // namespace

std::optional<std::string> to_mlir(const Problem& problem) {
  if (!is_plain_tensor(problem, Role::a) || !is_plain_tensor(problem, Role::b) ||
      !is_plain_tensor(problem, Role::c) || problem.c.transposed || problem.alpha != 1.0 ||
      problem.beta != 0.0 || flops(problem) == 0) {
    return std::nullopt;
  }
  const Format output = problem.c.type.element;
  return fmt::format(
      R"(func.func @gemm(%a: {a}, %b: {b}) -> {c} {{
  %zero = arith.constant {zero} : {element}
  %empty = tensor.empty() : {c}
  %init = linalg.fill ins(%zero : {element}) outs(%empty : {c}) -> {c}
  %c = {operation}
    ins(%a, %b : {a}, {b})
    outs(%init : {c}) -> {c}
  return %c : {c}
}}
)",
      fmt::arg("a", tensor_type(problem, Role::a)), fmt::arg("b", tensor_type(problem, Role::b)),
      fmt::arg("c", tensor_type(problem, Role::c)),
      fmt::arg("zero", info(output).is_integer() ? "0" : "0.0"),
      fmt::arg("element", element_names.at(output)), fmt::arg("operation", operation(problem)));
}

Problem problem_of_launch(const LaunchKind& kind) {
  const Type input{.element = kind.input};
  Problem problem{.m = kind.size.m,
                  .n = kind.size.n,
                  .k = kind.size.k,
                  .a = {.type = input},
                  .b = {.type = input, .transposed = kind.b_transposed},
                  .c = {.type = {.element = kind.output()}}};
  for (const Role role : {Role::a, Role::b, Role::c}) {
    problem.operand(role) = dense_operand(problem, role);
  }
  return problem;
}

}  // namespace gemmbench::aie
