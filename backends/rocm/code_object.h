#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemmbench::rocm {

struct Parameter {
  std::string kind;  ///< "global_buffer", "by_value", "hidden_block_count_x" and so on
  int64_t offset = 0;
  int64_t bytes = 0;

  /// The runtime fills these in.
  bool is_hidden() const { return kind.starts_with("hidden_"); }
};

/// What the compiler says of one kernel.
struct KernelInfo {
  std::string name;
  std::vector<Parameter> parameters;
  int64_t parameter_bytes = 0;
  int64_t registers = 0;  ///< of a thread; on gfx908, of the fuller of its two files
  int64_t spills = 0;
  int64_t lds_bytes = 0;
  int64_t scratch_bytes = 0;
  int64_t max_threads = 0;
  /// Addresses in the loaded image.
  uint64_t descriptor = 0;
  uint64_t code_begin = 0;
  uint64_t code_end = 0;
};

/// An AMDGPU code object of version 4 or later.
struct CodeObject {
  /// Takes an ELF file, or an offload bundle from which it picks the one for `bundled_target`.
  /// Throws a runtime_error if it is neither, or is damaged.
  CodeObject(std::string_view file, std::string_view bundled_target);

  /// Throws a runtime_error that names the kernels there are.
  const KernelInfo& kernel(const std::string& name) const;

  std::string elf;
  std::string target;
  std::vector<KernelInfo> kernels;
  /// The code, constants and variables, each at its address.
  std::string image;
};

}  // namespace gemmbench::rocm
