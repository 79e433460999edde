#pragma once

#include <optional>
#include <string>

#include "harness/gemm/problem.h"
#include "harness/kernels/expression.h"

namespace gemmbench {

/// Sets the variables by which a recipe sees a problem: m, lda, a_type, b_alignment and so on.
void set_problem_variables(const Problem& problem, Scope& scope);

/// The same for a geometry: direction, images, in_h, stride_w, fil_nhwc and so on.
void set_convolution_variables(const Convolution& convolution, Scope& scope);

/// What the problem has that the recipe never looks at, and so cannot handle: a kernel that is not
/// given beta is `unsupported` for beta = 1, rather than wrong.
std::optional<std::string> find_unread_feature(const Problem& problem, const Scope& scope,
                                               bool layout_is_declared);

}  // namespace gemmbench
