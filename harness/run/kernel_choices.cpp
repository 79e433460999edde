#include "harness/run/kernel_choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "harness/gemm/text.h"
#include "harness/kernels/kernel_name.h"
#include "harness/kernels/recipe.h"

namespace gemmbench {

void check_recipes(const std::vector<std::string>& choices,
                   const std::vector<std::string>& backends) {
  std::map<std::string, std::string> file_named;
  for (const std::string& choice : choices) {
    if (const KernelName name(choice); name.is_recipe_file()) {
      const Recipe recipe(name.base, {}, {});
      if (std::ranges::find_first_of(backends, recipe.backends(), {}, to_lower) == backends.end()) {
        throw InputError(fmt::format("{}: this recipe needs --backend {}", recipe.backend_place(),
                                     fmt::join(recipe.backends(), " or ")));
      }
      // Results, tuning files and bundles know a recipe by its name alone.
      for (const std::string& backend : recipe.backends()) {
        const std::string& first =
            file_named.emplace(backend + " " + name.shortened().base, name.base).first->second;
        if (!std::filesystem::equivalent(first, name.base)) {
          throw InputError(fmt::format("{} and {} would both be the kernel '{}'; rename one", first,
                                       name.base, name.shortened().base));
        }
      }
      if (!recipe.admits(name.configuration()) &&
          std::ranges::none_of(recipe.all_configurations(), [&](const std::string& each) {
            return name.selects({name.base, each});
          })) {
        throw InputError(fmt::format("{} has no configuration with {}; its first is [{}]",
                                     name.base, name.configuration(),
                                     recipe.all_configurations().at(0)));
      }
    }
  }
}

void check_kernel_names(const std::vector<std::string>& choices, std::vector<std::string> offered) {
  if (offered.empty()) {
    return;
  }
  offered.emplace_back("all");
  for (const std::string& choice : choices) {
    const KernelName name(choice);
    if (!name.is_recipe_file() && std::ranges::count(offered, name.base) == 0) {
      throw InputError(unknown_name("kernel", name.base, offered));
    }
  }
}

void check_binary_sources(const RunSettings& settings, std::vector<std::string> offered) {
  for (const std::string& choice : settings.kernels) {
    offered.push_back(KernelName(choice).shortened().base);
  }
  for (const auto& entry : settings.binary_sources) {
    if (const KernelName name(entry.first); std::ranges::count(offered, name.base) == 0) {
      throw InputError("--binaries: " + unknown_name("kernel", name.base, offered));
    }
  }
}

}  // namespace gemmbench
