#include "harness/kernels/binary_source.h"

#include <fmt/format.h>

#include <filesystem>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

bool is_path(const std::string& source) {
  return source.starts_with('/');
}

}  // namespace

void add_binary_source(const std::string& text, BinarySources& sources) {
  const size_t equals = text.find('=', text.find('[') < text.find('=') ? text.find(']') : 0);
  if (equals == 0 || equals == std::string::npos) {
    throw InputError(fmt::format(
        "--binaries must be KERNEL=none, KERNEL=compile or KERNEL=FILE, not '{}'", text));
  }
  std::string source = text.substr(equals + 1);
  if (source != "none" && source != "compile") {
    if (!std::filesystem::is_regular_file(source)) {
      throw InputError(fmt::format("--binaries: '{}' is not none, compile or a file", source));
    }
    source = std::filesystem::absolute(source);
  }
  std::string& chosen = sources[KernelName(text.substr(0, equals)).shortened().text()];
  if (is_path(source) || !is_path(chosen)) {
    chosen = source;
  }
}

std::string find_binary_source(const BinarySources& sources, const KernelName& kernel) {
  std::string found;
  size_t most_parameters = 0;
  for (const auto& [text, source] : sources) {
    const KernelName name(text);
    if (!name.selects(kernel.shortened())) {
      continue;
    }
    if (is_path(source) && name.parameters.size() < kernel.parameters.size()) {
      throw InputError(fmt::format("--binaries: a prebuilt binary is one configuration, such as {}",
                                   kernel.shortened().text()));
    }
    if (is_path(source)) {
      return source;
    }
    if (name.parameters.size() >= most_parameters) {
      most_parameters = name.parameters.size();
      found = source;
    }
  }
  return found;
}

}  // namespace gemmbench
