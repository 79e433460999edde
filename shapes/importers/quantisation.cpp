#include "shapes/importers/quantisation.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

std::string expression_of(const std::string& pattern) {
  if (pattern == "Linear") {
    return ".";
  }
  if (pattern.starts_with("re:")) {
    return fmt::format("^(?:{})", pattern.substr(3));
  }
  return fmt::format(R"((?:^|\.){}(?:$|\.))", replace_all(RE2::QuoteMeta(pattern), "\\*", ".*"));
}

}  // namespace

ModuleSet::ModuleSet(const std::vector<std::string>& patterns) {
  std::vector<std::string> expressions;
  for (const std::string& pattern : patterns) {
    if (pattern == "Linear" || pattern.find_first_of("*:") != std::string::npos) {
      expressions.push_back(expression_of(pattern));
    } else {
      names_.insert(pattern);
    }
  }
  if (expressions.empty()) {
    return;
  }
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(int64_t{128} << 20);  // Some files name thousands of experts.
  expression_ = std::make_shared<RE2>(fmt::format("{}", fmt::join(expressions, "|")), options);
  if (!expression_->ok()) {
    throw InputError("quantization_config: cannot read a module's pattern: " +
                     expression_->error());
  }
}

bool ModuleSet::contains(const std::string& module) const {
  // Where the decoder sits depends on whether the model also sees, and on transformers' version.
  constexpr std::array roots = {"", "model.", "model.language_model.", "language_model.",
                                "language_model.model."};
  return std::ranges::any_of(roots, [&](const char* root) {
    const std::string path = root + module;
    return is_named(path) || (expression_ && RE2::PartialMatch(path, *expression_));
  });
}

bool ModuleSet::is_named(const std::string& path) const {
  const std::vector<std::string> parts = split(path, '.');
  for (size_t first = 0; first < parts.size() && !names_.empty(); ++first) {
    std::string name;
    for (size_t last = first; last < parts.size(); ++last) {
      if (names_.contains(name.append(last == first ? "" : ".").append(parts[last]))) {
        return true;
      }
    }
  }
  return false;
}

Quantisation::Types Quantisation::types_of(const std::string& module) const {
  const auto group = std::find_if(groups.rbegin(), groups.rend(),
                                  [&](const Group& one) { return one.targets.contains(module); });
  return group == groups.rend() || ignored.contains(module) ? Types() : group->types;
}

}  // namespace gemmbench
