#pragma once

#include <string>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// A row of a catalogue in a fifteenth of the memory of its map of strings. Its keys must be
/// columns or shorthands of a workload, and its values UTF-8.
class PackedRow {
 public:
  explicit PackedRow(const Fields& row);

  Fields fields() const;

 private:
  std::string packed_;
};

}  // namespace gemmbench
