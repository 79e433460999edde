#pragma once

#include <cstdint>

#include "backends/xe/binary.h"

namespace gemmbench::xe {

/// Figures of native code. Counts add up over kernels; resources are those of the neediest.
struct CodeFigures {
  int64_t instructions = 0;
  int64_t dpas_instructions = 0;
  int64_t registers = 0;
  int64_t local_bytes = 0;
  /// What a hardware thread keeps in memory: spills, and arrays that did not stay in registers.
  int64_t scratch_bytes = 0;
  bool reaches_past_4gb = true;

  /// Adds the kernels of a zebin.
  void add(const Binary& binary);
};

}  // namespace gemmbench::xe
