#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gemmbench::cuda {

struct KernelImage {
  int64_t instructions = 0;
  int64_t matrix_instructions = 0;
  int64_t registers = 0;
  /// 32-bit words of a thread's frame: spilled registers, and arrays that registers cannot hold.
  int64_t stack_words = 0;
  int64_t shared_bytes = 0;
  std::vector<size_t> parameter_bytes;
};

/// The kernels in a cubin for sm_70 or later, by name. Gives nothing for another kind of file, such
/// as PTX or a fat binary, and throws if a cubin is damaged.
std::optional<std::map<std::string, KernelImage>> read_cubin(const std::string& file);

}  // namespace gemmbench::cuda
