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
  if (patterns.empty()) {
    return;
  }
  std::vector<std::string> expressions;
  std::ranges::transform(patterns, std::back_inserter(expressions), expression_of);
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
  return expression_ && std::ranges::any_of(roots, [&](const char* root) {
           return RE2::PartialMatch(root + module, *expression_);
         });
}

Quantisation::Types Quantisation::types_of(const std::string& module) const {
  const auto group = std::find_if(groups.rbegin(), groups.rend(),
                                  [&](const Group& one) { return one.targets.contains(module); });
  return group == groups.rend() || ignored.contains(module) ? Types() : group->types;
}

}  // namespace gemmbench
