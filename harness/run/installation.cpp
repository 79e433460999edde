#include "harness/run/installation.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/support/shared_library.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

namespace fs = std::filesystem;

namespace {

fs::path prefix() {
  return executable_path().parent_path().parent_path();
}

}  // namespace

fs::path executable_path() {
  return fs::read_symlink("/proc/self/exe");
}
fs::path module_dir() {
  return prefix() / "lib" / "gemmbench";
}
fs::path data_dir() {
  return prefix() / "share" / "gemmbench";
}

fs::path cache_dir() {
  const fs::path chosen = environment_variable("XDG_CACHE_HOME");
  return (chosen.is_absolute() ? chosen : fs::path(environment_variable("HOME")) / ".cache") /
         "gemmbench";
}

std::vector<std::string> installed_backends() {
  std::vector<std::string> names;
  std::error_code none_built;
  for (const fs::directory_entry& entry : fs::directory_iterator(module_dir(), none_built)) {
    if (entry.path().extension() == ".so") {
      names.push_back(entry.path().stem());
    }
  }
  std::ranges::sort(names);
  return names;
}

fs::path find_module(const std::string& backend) {
  if (backend.find('/') != std::string::npos || backend.ends_with(".so")) {
    if (!fs::is_regular_file(backend)) {
      throw InputError(fmt::format("{}: no such module", backend));
    }
    return fs::absolute(backend);
  }
  const std::vector<std::string> names = installed_backends();
  if (std::ranges::count(names, to_lower(backend)) == 0) {
    throw InputError(fmt::format(
        "no backend '{}' in this installation, which has {}. A build leaves out the backends that "
        "are switched off or lack a package: see GEMMBENCH_BACKEND_<NAME> in installing.md",
        backend, names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }
  return module_dir() / (to_lower(backend) + ".so");
}

}  // namespace gemmbench
