#pragma once

#include <cuda.h>

#include <string>

#include "backends/support/shared_library.h"

namespace gemmbench::cuda {

/// Opens lib<name>.so of a major version, by default that of the toolkit that we were built with:
/// from CUDA_HOME, the loader's path, or the toolkit of the build.
SharedLibrary open_toolkit_library(const std::string& name, int major = CUDA_VERSION / 1000);

/// The path of a program in those toolkits, or its bare name.
std::string toolkit_program(const std::string& name);

}  // namespace gemmbench::cuda
