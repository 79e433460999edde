#pragma once

#include <optional>
#include <string>

#include "harness/check/findings.h"
#include "harness/check/sample.h"

namespace gemmbench::check {

/// Something that the wrong values have in common.
struct Pattern {
  std::string name;
  std::string detail;
};

/// A line "name: detail" for `cause` and for each pattern that the findings show by themselves,
/// then a map of the output, indented.
std::string describe(const Operands& operands, const Findings& findings,
                     const std::optional<Pattern>& cause);

/// The first wrong rows and columns, up to `side` of each, in the first wrong batch.
Sample wrong_sample(const Findings& findings, size_t side);

}  // namespace gemmbench::check
