#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shapes/importers/logged_gemm.h"
#include "shapes/importers/mlir_lexer.h"

namespace gemmbench {

/// What each `#map` and `!type` stands for.
using MlirAliases = std::unordered_map<std::string_view, std::string_view>;

/// The text of the parts of a structured op of linalg.
struct LinalgOp {
  std::string_view name;  ///< without "linalg."
  std::string_view attributes;
  std::string_view maps;
  bool casts_unsigned = false;
  std::vector<std::string_view> input_types;
  std::vector<std::string_view> output_types;
  std::string_view first_input;
  std::string_view first_output;
  std::string_view body;
};

/// Whether the op may be a GEMM.
bool may_contract(std::string_view name);

/// Takes all of the op that follows its name. These two throw an InputError that names the cause.
LinalgOp parse_linalg_op(std::string_view name, MlirLexer& lexer);
std::optional<LoggedGemm> gemm_of(const LinalgOp& op, const MlirAliases& aliases, Reading& reading);

}  // namespace gemmbench
