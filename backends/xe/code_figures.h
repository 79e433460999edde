#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/support/gpu/kernel_figures.h"
#include "backends/xe/binary.h"

namespace gemmbench::xe {

/// What a zebin says of one kernel.
struct CodeFigures {
  /// Its spills are the scratch memory of a hardware thread, in registers. That also holds the
  /// arrays that did not stay in registers, and comes in powers of two.
  gpu::KernelFigures figures;
  /// Not those of local memory. Absent if the binary does not describe its arguments.
  std::optional<std::vector<size_t>> parameter_bytes;
  bool reaches_past_4gb = false;
};

/// By the kernels' names; empty unless the binary is a zebin.
std::map<std::string, CodeFigures> read_code_figures(const Binary& binary, int register_bytes);

}  // namespace gemmbench::xe
