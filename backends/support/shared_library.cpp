#include "backends/support/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

namespace gemmbench {

SharedLibrary::SharedLibrary(const std::vector<std::string>& candidates) {
  std::vector<std::string> failures;
  for (const std::string& candidate : candidates) {
    if (candidate.empty()) {
      continue;
    }
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      name_ = candidate;
      return;
    }
    const std::string reason = dlerror();
    failures.push_back(reason.starts_with(candidate) ? reason
                                                     : fmt::format("{}: {}", candidate, reason));
  }
  throw std::runtime_error(fmt::format("{}", fmt::join(failures, "; ")));
}

void* SharedLibrary::address_of(const char* symbol, bool required) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr && required) {
    throw std::runtime_error(fmt::format("{} has no symbol {}", name_, symbol));
  }
  return address;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace gemmbench
