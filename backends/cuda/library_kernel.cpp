#include "backends/cuda/library_kernel.h"

#include <fmt/format.h>

namespace gemmbench::cuda {

std::string LibraryKernel::name_of(size_t candidate) const {
  return fmt::format("{}{}]", prefix_, candidate);
}

std::vector<std::string> LibraryKernel::names(const Problem& problem) {
  std::vector<std::string> all = {name_of(0)};
  try {
    for (const size_t count = count_candidates(problem); all.size() < count;) {
      all.push_back(name_of(all.size()));
    }
    return all;
  } catch (const Unsupported&) {
    return all;
  }
}

size_t LibraryKernel::index_of(const Plan& plan, size_t count, const char* refusal) const {
  for (size_t candidate = 0; candidate < count; ++candidate) {
    if (name_of(candidate) == plan.kernel) {
      return candidate;
    }
  }
  throw Unsupported(refusal);
}

std::string version_text(std::string_view library, size_t version) {
  return fmt::format("{} {}.{}.{}", library, version / 10000, version / 100 % 100, version % 100);
}

}  // namespace gemmbench::cuda
