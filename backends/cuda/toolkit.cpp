#include "backends/cuda/toolkit.h"

#include <fmt/format.h>

#include <filesystem>

namespace gemmbench::cuda {

SharedLibrary open_toolkit_library(const std::string& name, int major) {
  const std::string file = fmt::format("lib{}.so.{}", name, major);
  const std::string home = environment_variable("CUDA_HOME");
  return SharedLibrary({home.empty() ? "" : home + "/lib64/" + file, file,
                        TOOLKIT_DIR "/lib64/" + file, TOOLKIT_DIR "/lib/" + file});
}

std::string toolkit_program(const std::string& name) {
  for (const std::string& folder : {environment_variable("CUDA_HOME"), std::string(TOOLKIT_DIR)}) {
    const std::filesystem::path program = std::filesystem::path(folder) / "bin" / name;
    if (!folder.empty() && exists(program)) {
      return program;
    }
  }
  return name;
}

}  // namespace gemmbench::cuda
