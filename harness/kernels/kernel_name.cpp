#include "harness/kernels/kernel_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "harness/gemm/text.h"

namespace gemmbench {

KernelName::KernelName(std::string_view text) : base(text) {
  const size_t open = text.rfind('[');
  if (text.ends_with(']') && open != std::string_view::npos) {
    *this = {base.substr(0, open), text.substr(open + 1, text.size() - open - 2)};
  }
}

KernelName::KernelName(std::string family, std::string_view configuration)
    : base(std::move(family)), parameters(split(configuration, ',')) {
  std::erase(parameters, "");
}

std::string KernelName::configuration() const {
  return fmt::format("{}", fmt::join(parameters, ","));
}

std::string KernelName::text() const {
  return parameters.empty() ? base : fmt::format("{}[{}]", base, configuration());
}

bool KernelName::is_recipe_file() const {
  return to_lower(base).ends_with(".toml");
}

KernelName KernelName::shortened() const {
  return {is_recipe_file() ? std::filesystem::path(base).stem().string() : base, configuration()};
}

bool KernelName::selects(const KernelName& other) const {
  return base == other.base && std::ranges::all_of(parameters, [&](const std::string& wanted) {
           return std::ranges::count(other.parameters, wanted) > 0;
         });
}

}  // namespace gemmbench
