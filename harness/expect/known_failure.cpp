#include "harness/expect/known_failure.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/result_columns.h"
#include "harness/gemm/text.h"
#include "harness/kernels/kernel_name.h"

namespace gemmbench {
namespace {

using Parts = std::vector<std::string>;

bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

bool is_outcome(const std::string& key) {
  return key == "status" || key == "stage" || key == "message";
}

/// Only * and ? are special, since the names of kernels hold brackets.
bool glob_matches(const std::string& pattern, const std::string& text) {
  if (!has_wildcard(pattern)) {
    return pattern.size() == text.size() && strcasecmp(pattern.c_str(), text.c_str()) == 0;
  }
  const std::string escaped = replace_all(replace_all(pattern, "\\", "\\\\"), "[", "\\[");
  return fnmatch(escaped.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

Parts parse_shape_pattern(const std::string& text) {
  Parts sizes = split(to_lower(text), 'x');
  const auto is_size = [](const std::string& size) {
    return size == "d" ||
           (!size.empty() && size.find_first_not_of("0123456789*?") == std::string::npos);
  };
  if (sizes.size() < 3 || sizes.size() > 4 || !std::ranges::all_of(sizes, is_size)) {
    throw InputError(
        fmt::format("shape must be MxNxK or BxMxNxK, each a number, D or *, not '{}'", text));
  }
  if (sizes.size() == 3) {
    sizes.insert(sizes.begin(), "1");
  }
  return sizes;
}

Parts parse_types_pattern(const std::string& text) {
  Parts types = split(text, ',');
  if (types.size() > 3) {
    throw InputError(fmt::format("types must be A, A,B or A,B,C, not '{}'", text));
  }
  for (std::string& type : types) {
    type = has_wildcard(type) ? type : to_string(parse_type(type));
  }
  types.resize(std::max<size_t>(types.size(), 2), std::string(types[0]));
  return types;
}

/// Refuses what could never match, where the values are known.
Parts parse_pattern(const std::string& key, const std::string& text) {
  if (text == "*") {
    return {};
  }
  if (key == "shape") {
    return parse_shape_pattern(text);
  }
  if (key == "types") {
    return parse_types_pattern(text);
  }
  if (key == "status" && !has_wildcard(text) && !is_failure(parse_status(text))) {
    throw InputError(fmt::format("status '{}' is not a failure, and needs no entry", text));
  }
  if (key == "layout" && !has_wildcard(text) && is_tensor_layout(text)) {
    parse_tensor_layouts(text);
  } else if (key == "layout" && !has_wildcard(text)) {
    parse_workload({{"shape", "1x1x1"}, {"layout", text}});
  }
  if (key == "stage") {
    return {std::string(to_string(parse_stage(text)))};
  }
  if (key == "mode") {
    return {std::string(to_string(parse_mode(text)))};
  }
  return {key == "message" ? "*" + text + "*" : text};
}

Parts parts_of(const std::string& key, const Result& result) {
  const Problem& problem = result.workload.problem;
  if (key == "shape") {
    return {std::to_string(problem.batch), std::to_string(problem.m), std::to_string(problem.n),
            std::to_string(problem.k)};
  }
  if (key == "types") {
    return split(types_of(problem), ',');
  }
  if (key == "layout") {
    return {layout_of(problem)};
  }
  if (key == "name" || key == "model") {
    return {key == "name" ? result.workload.name : result.workload.model};
  }
  return {to_string(find_result_column(key)->get(result))};
}

/// As with --kernel, a name covers its configurations, and parameters those that have them.
bool kernel_matches(const std::string& pattern, const std::string& kernel) {
  if (glob_matches(pattern, kernel)) {
    return true;
  }
  KernelName wanted = KernelName(pattern).shortened();
  const KernelName name(kernel);
  return glob_matches(std::exchange(wanted.base, name.base), name.base) && wanted.selects(name);
}

bool parse_flag(const std::string& text) {
  const Parts words = {"false", "true", "no", "yes", "0", "1"};
  const auto found = std::ranges::find(words, to_lower(text));
  if (found == words.end()) {
    throw InputError(fmt::format("flaky must be true or false, not '{}'", text));
  }
  return (found - words.begin()) % 2 == 1;
}

}  // namespace

DescribedResult::DescribedResult(const Result& described) : result(described) {
  for (const std::string& key : KnownFailure::keys()) {
    if (key != "flaky" && key != "reason") {
      parts[key] = parts_of(key, result);
    }
  }
}

const std::vector<std::string>& KnownFailure::keys() {
  static const Parts keys = {"name",    "model",  "shape",   "types", "layout",
                             "backend", "device", "target",  "mode",  "kernel",
                             "status",  "stage",  "message", "flaky", "reason"};
  return keys;
}

void KnownFailure::add(const std::string& key, std::string_view value) {
  const std::string text(trim(value));
  if (std::ranges::count(keys(), key) == 0) {
    throw InputError(unknown_name("key", key, keys()));
  }
  if (key == "reason") {
    reason_ += (reason_.empty() ? "" : "; ") + text;
  } else if (key == "flaky") {
    flaky_ = parse_flag(text);
  } else {
    for (const std::string& alternative : split(text, '|')) {
      if (alternative.empty()) {
        throw InputError(fmt::format("{} has an empty pattern; * matches anything", key));
      }
      patterns_[key].push_back(parse_pattern(key, alternative));
    }
  }
}

void KnownFailure::require_complete() const {
  if (reason_.empty()) {
    throw InputError("this entry has no reason");
  }
  if (patterns_.empty()) {
    throw InputError("this entry has no pattern; to let every case fail, give the name *");
  }
}

bool KnownFailure::matches(const std::string& key, const DescribedResult& described) const {
  const auto alternatives = patterns_.find(key);
  if (alternatives == patterns_.end()) {
    return true;
  }
  const Parts& parts = described.parts.at(key);
  const std::optional<int64_t> tokens = described.result.workload.tokens;
  const auto part_matches = [&](const std::string& pattern, const std::string& part) {
    if (key == "shape" && pattern == "d") {
      return tokens && part == std::to_string(*tokens);
    }
    return key == "kernel" ? kernel_matches(pattern, part) : glob_matches(pattern, part);
  };
  return std::ranges::any_of(alternatives->second, [&](const Pattern& pattern) {
    return std::equal(pattern.begin(), pattern.end(), parts.begin(), part_matches);
  });
}

bool KnownFailure::selects(const DescribedResult& described) const {
  return std::ranges::all_of(patterns_, [&](const auto& entry) {
    return is_outcome(entry.first) || matches(entry.first, described);
  });
}

bool KnownFailure::allows(const DescribedResult& described) const {
  return is_failure(described.result.status) && matches("status", described) &&
         matches("stage", described) && matches("message", described);
}

bool KnownFailure::is_mended_in(const DescribedResult& described) const {
  const Result& result = described.result;
  if (flaky_ || !is_good(result.status)) {
    return false;
  }
  // A case that stopped early shows nothing about a failure in a later stage.
  const auto is_passed = [&](const std::string& key, const Pattern& pattern) {
    const std::string listed = pattern.empty() ? "" : to_lower(pattern[0]);
    const Stage stage = key == "stage" && !listed.empty() ? parse_stage(listed)
                        : listed == "compile-error"       ? Stage::compile
                        : listed == "load-error"          ? Stage::load
                                                          : Stage::check;
    return stage <= result.stage;
  };
  const std::string key = patterns_.contains("stage") ? "stage" : "status";
  if (!patterns_.contains(key)) {
    return result.status == Status::pass;
  }
  return std::ranges::all_of(patterns_.at(key),
                             [&](const Pattern& pattern) { return is_passed(key, pattern); });
}

}  // namespace gemmbench
