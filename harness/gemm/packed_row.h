#pragma once

#include <string>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// What a row of a catalogue may have: a workload's columns, then its shorthands.
const std::vector<std::string>& row_keys();

/// A row in a fifteenth of the memory of its map of strings. Its keys must be among `row_keys`, and
/// its values UTF-8.
class PackedRow {
 public:
  explicit PackedRow(const Fields& row);

  Fields fields() const;

 private:
  std::string packed_;
};

}  // namespace gemmbench
