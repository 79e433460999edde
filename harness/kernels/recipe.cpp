#include "harness/kernels/recipe.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/gemm/text.h"
#include "harness/kernels/problem_variables.h"

namespace gemmbench {
namespace {

Operand transposed(Operand operand) {
  std::swap(operand.row_stride, operand.col_stride);
  operand.transposed = !operand.transposed;
  return operand;
}

/// C' = B' * A', over the same memory.
Problem transposed(const Problem& problem) {
  Problem swapped = problem;
  std::swap(swapped.m, swapped.n);
  swapped.a = transposed(problem.b);
  swapped.b = transposed(problem.a);
  swapped.c = transposed(problem.c);
  return swapped;
}

void swap_operands(Plan& plan) {
  const std::map<Slot, Slot> other = {{Slot::a, Slot::b},
                                      {Slot::b, Slot::a},
                                      {Slot::a_scales, Slot::b_scales},
                                      {Slot::b_scales, Slot::a_scales}};
  std::swap(plan.tile[0], plan.tile[1]);
  for (Launch& launch : plan.launches) {
    for (Argument& argument : launch.arguments) {
      if (argument.kind != Argument::Kind::scalar && other.contains(argument.slot)) {
        argument.slot = other.at(argument.slot);
      }
    }
  }
}

/// Conjugating a real number changes nothing.
std::string effective_layout(Problem problem) {
  if (!info(problem.a.type.element).is_complex()) {
    problem.a.conjugate = problem.b.conjugate = false;
  }
  return layout_of(problem);
}

template <class List, class Item>
bool is_allowed(const List& allowed, const Item& item) {
  return allowed.empty() || std::ranges::count(allowed, item) > 0;
}

}  // namespace

Recipe::Recipe(const std::filesystem::path& file, const DeviceInfo& device,
               const BackendOptions& options)
    : file_(file),
      folder_(std::filesystem::absolute(file).parent_path()),
      target_(device.target),
      prepack_(options.prepack) {
  scope_.set_text("recipe_dir", folder_.lexically_normal());
  scope_.set_text("data_dir", options.data_dir);
  scope_.set_text("target", device.target);
  scope_.set("compute_units", static_cast<double>(device.compute_units));
  scope_.set("threads", options.threads);
  set_problem({});
  spec_ = read_recipe(file, scope_);
  for (const Configuration& configuration : spec_.configurations) {
    std::string& name = names_.emplace_back();
    for (const auto& [parameter, value] : configuration) {
      name += fmt::format("{}{}={}", name.empty() ? "" : ",", parameter, scope_.text_of(value));
    }
  }
}

std::optional<Configuration> Recipe::parse(const std::string& configuration) const {
  static const RE2 assignment(R"((\w+)=(0|[1-9]\d{0,8}))");
  const std::vector<std::string> given = split(configuration, ',');
  Configuration point = spec_.configurations.at(0);
  if (!spec_.open || given.size() != point.size()) {
    return std::nullopt;
  }
  for (size_t i = 0; i < point.size(); ++i) {
    std::string name;
    if (!RE2::FullMatch(given[i], assignment, &name, &point[i].second) || name != point[i].first) {
      return std::nullopt;
    }
  }
  return point;
}

bool Recipe::takes_types(const Problem& problem) const {
  return spec_.types.empty() || std::ranges::any_of(spec_.types, [&](const TypePattern& pattern) {
           return is_allowed(pattern[0], problem.a.type) &&
                  is_allowed(pattern[1], problem.b.type) && is_allowed(pattern[2], problem.c.type);
         });
}

std::optional<std::string> Recipe::find_mismatch(const Problem& problem) const {
  if (!is_allowed(spec_.targets, target_)) {
    return fmt::format("the recipe is for {}, not {}", fmt::join(spec_.targets, ", "), target_);
  }
  if (!problem.convolution && !spec_.directions.empty()) {
    return "the recipe is for convolutions";
  }
  if (const auto& convolution = problem.convolution;
      convolution && std::ranges::count(spec_.directions, convolution->direction) == 0) {
    return fmt::format("the recipe's directions do not include {}",
                       to_string(convolution->direction));
  }
  if (!takes_types(problem) && !runs_transposed(problem)) {
    return fmt::format("the recipe does not take {}", types_of(problem));
  }
  return std::nullopt;
}

std::optional<std::string> Recipe::find_refusal(const Problem& problem) const {
  if (!is_allowed(spec_.layouts, effective_layout(problem))) {
    return fmt::format("the recipe takes layout {}, not {}", fmt::join(spec_.layouts, ", "),
                       layout_of(problem));
  }
  const auto unread =
      spec_.general ? std::nullopt : find_unread_feature(problem, scope_, !spec_.layouts.empty());
  return unread ? std::optional(fmt::format(
                      "this problem depends on {}, which the recipe does not use", *unread))
                : std::nullopt;
}

/// A kernel written for a row-major C gives a column-major one if its operands change places.
bool Recipe::runs_transposed(const Problem& problem) const {
  return problem.c.transposed && !spec_.launches.empty() && takes_types(transposed(problem)) &&
         !find_refusal(transposed(problem));
}

void Recipe::set_problem(const Problem& problem) {
  const Problem seen = runs_transposed(problem) ? transposed(problem) : problem;
  set_problem_variables(seen, scope_);
  if (seen.convolution && !spec_.directions.empty()) {
    set_convolution_variables(*seen.convolution, scope_);
  }
  scope_.set("prepack", prepack_ && seen.b.constant ? 1 : 0);
}

void Recipe::set_configuration(const Configuration& configuration) {
  for (const auto& [name, value] : configuration) {
    scope_.set(name, value);
  }
  for (const auto& [name, value] : spec_.definitions) {
    scope_.set(name, value.number());
  }
}

std::vector<std::string> Recipe::configurations(const Problem& problem) {
  set_problem(problem);
  std::multimap<double, std::string, std::greater<>> by_score;
  for (size_t i = 0; i < names_.size(); ++i) {
    set_configuration(spec_.configurations[i]);
    if (std::ranges::all_of(spec_.constraints, &Expression::holds)) {
      const double score = spec_.score ? spec_.score->number() : 0;
      by_score.emplace(std::isnan(score) ? 0 : score, names_[i]);
    }
  }
  std::vector<std::string> names(by_score.size());
  std::ranges::transform(by_score, names.begin(), [](const auto& entry) { return entry.second; });
  return names;
}

Plan Recipe::draft(const Problem& problem, const std::string& configuration) {
  const bool swapped = runs_transposed(problem);
  for (const auto& reason :
       {find_mismatch(problem), swapped ? std::nullopt : find_refusal(problem)}) {
    if (reason) {
      throw Unsupported(*reason);
    }
  }
  set_problem(problem);
  const size_t listed = std::ranges::find(names_, configuration) - names_.begin();
  set_configuration(listed < names_.size() ? spec_.configurations[listed]
                                           : parse(configuration).value());
  Plan plan = evaluate_recipe(spec_);
  if (swapped) {
    swap_operands(plan);
  }
  for (CompileJob& job : plan.jobs) {
    if (!job.binary.empty()) {
      job.binary = folder_ / job.binary;
    }
  }
  return plan;
}

std::string Recipe::locate(const std::string& complaint) const {
  static const RE2 word(R"((\w+))");
  re2::StringPiece rest(complaint);
  for (std::string name; RE2::FindAndConsume(&rest, word, &name);) {
    if (const auto found = spec_.places.find(name); found != spec_.places.end()) {
      return fmt::format("{}: {}", found->second, complaint);
    }
  }
  return fmt::format("{}: {}", file_, complaint);
}

}  // namespace gemmbench
