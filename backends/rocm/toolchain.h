#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/rocm/code_object.h"

// LLVM's programs. They run as child processes, because a compiler may abort on bad input.
namespace gemmbench::rocm {

/// The folders in which ROCm may be installed.
std::vector<std::string> rocm_roots();

/// $GEMMBENCH_HIP_CLANG, or else the first clang found that can compile for AMD GPUs.
const std::string& find_clang();

/// Empty if there is none.
const std::string& find_objdump();

struct AssemblyLine {
  uint64_t address = 0;
  std::string text;  ///< without comments
};

struct Assembly {
  std::string listing;
  std::vector<AssemblyLine> lines;

  std::span<const AssemblyLine> lines_of(const KernelInfo& kernel) const;
};

/// Throws Unsupported without llvm-objdump.
Assembly disassemble(const CodeObject& code);

}  // namespace gemmbench::rocm
