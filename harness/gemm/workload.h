#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/gemm/problem.h"

namespace gemmbench {

/// A Problem and its place in a model.
struct Workload {
  std::string name;
  std::string model;              ///< the catalogue or model that it comes from; may be empty
  int64_t count = 1;              ///< how often one step of the model runs it
  std::optional<int64_t> tokens;  ///< the value that D was bound to, if the shape had one
  Problem problem;

  bool operator==(const Workload&) const = default;
};

/// A workload as text, by column name: the form that catalogues, --case and reports share.
using Fields = std::map<std::string, std::string, std::less<>>;

/// Every column, in the order of the CSV: name,batch,m,n,k,a_type,b_type,c_type,layout,count, then
/// model, tokens, alpha, beta, c_layout (n or t), and for each operand a_row_stride, a_col_stride,
/// a_batch_stride, a_offset, a_packing (k or mn), a_constant, then `convolution_columns`.
const std::vector<std::string>& workload_columns();

/// Keys that `parse_workload` also takes: shape, types, lda, ldb and ldc.
const std::vector<std::string>& workload_shorthands();

/// The first ten columns always, and the others where they differ from their defaults.
Fields to_fields(const Workload& workload);

/// The inverse of `to_fields`. Only m, n and k, or a geometry, are required, and an empty value
/// counts as absent. A size of "D" takes the value of `tokens`. Throws an InputError that names the
/// key and the cause.
Workload parse_workload(const Fields& fields);

/// Replaces `shape` and `types` with the columns that they stand for.
Fields expand_shorthands(Fields fields);

/// Splits the argument of --case, "m=4,n=8,k=2,types=bf16,mxfp4", and expands its shorthands.
Fields parse_case(std::string_view text);

/// The argument of --case that gives exactly this problem. It also serves as the problem's
/// identity.
std::string to_case(const Problem& problem);

}  // namespace gemmbench
