#pragma once

#include "harness/gemm/workload.h"
#include "shapes/selection.h"

namespace gemmbench {

/// --types, --layout, --alpha and --beta.
class Overrides {
 public:
  /// Throws an InputError that names an option whose value is bad.
  explicit Overrides(const Selection& selection);

  /// A shape or a case, with the options in place of what it leaves out.
  Fields fill_in(const Fields& given) const;

  /// A catalogue's canonical row, with the options in place of its own values. The part of its
  /// model's name after a colon says which types it has, so it changes with them.
  Fields replace_in(Fields row);

  /// Rows that lost their strides, which suit one layout only.
  int64_t rows_made_dense() const { return rows_made_dense_; }

 private:
  Fields options_;  ///< spelt out
  int64_t rows_made_dense_ = 0;
};

}  // namespace gemmbench
