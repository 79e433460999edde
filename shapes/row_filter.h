#pragma once

#include <re2/re2.h>

#include <string>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// --filter: a regular expression that is looked for in a row's name, model, shape, types and
/// layout, each alone and then all in that order with spaces between. An empty one matches all.
class RowFilter {
 public:
  /// Throws an InputError if the expression is not valid.
  explicit RowFilter(const std::string& expression);

  bool matches(const Fields& canonical_row) const;

 private:
  RE2 expression_;
};

}  // namespace gemmbench
