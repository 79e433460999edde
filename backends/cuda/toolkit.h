#pragma once

#include <cuda.h>

#include <string>
#include <type_traits>

#include "backends/support/shared_library.h"

// Declares a member that holds a function of the library `library`. The name is expanded first, so
// that it is the version of the symbol that the header stands for.
#define GEMMBENCH_QUOTED(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is being declared
#define GEMMBENCH_CUDA_SYMBOL(name)           \
  std::add_pointer_t<decltype(::name)> name = \
      library.require<decltype(::name)>(GEMMBENCH_QUOTED(name))
// NOLINTEND(bugprone-macro-parentheses)

namespace gemmbench::cuda {

/// Opens lib<name>.so of a major version, by default that of the toolkit that we were built with:
/// from CUDA_HOME, the loader's path, or the toolkit of the build.
SharedLibrary open_toolkit_library(const std::string& name, int major = CUDA_VERSION / 1000);

/// The path of a program in those toolkits, or its bare name.
std::string toolkit_program(const std::string& name);

}  // namespace gemmbench::cuda
