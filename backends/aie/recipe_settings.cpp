#include "backends/aie/recipe_settings.h"

#include <fmt/format.h>

#include "backends/aie/planner.h"
#include "backends/support/settings.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

Tile parse_size(const std::string& text) {
  constexpr int64_t longest = int64_t{1} << 24;
  std::vector<int64_t> sides;
  for (const std::string& side : split(to_lower(text), 'x')) {
    sides.push_back(parse_integer(side, "the setting shape"));
  }
  if (sides.size() != 3 || std::ranges::min(sides) < 1 || std::ranges::max(sides) > longest) {
    throw InputError(
        fmt::format("the setting shape is MxNxK, each from 1 to {}, not '{}'", longest, text));
  }
  return {sides[0], sides[1], sides[2]};
}

Format parse_input(const std::string& text) {
  try {
    return parse_type(text).element;
  } catch (const InputError& error) {
    throw InputError(fmt::format("the setting input: {}", error.what()));
  }
}

/// An array has no bounds checks: a binary of another size would run outside its buffers.
void require_match(const RecipeSettings& settings, const Problem& problem) {
  if (problem.a.type.is_scaled() || problem.b.type.is_scaled()) {
    throw Unsupported("a launch has no buffers for scales; set planned = true to decode them");
  }
  if (flops(problem) == 0) {
    throw Unsupported("a size is 0");
  }
  if (const auto& size = settings.shape) {
    if (const Shape own{1, size->m, size->n, size->k}; own != problem.shape()) {
      throw Unsupported(fmt::format("the binary computes {} only", to_string(own)));
    }
  }
  if (const auto& input = settings.input;
      input && (problem.a.type.element != *input || problem.b.type.element != *input)) {
    throw Unsupported(fmt::format("the binary takes {} only", info(*input).name));
  }
}

}  // namespace

RecipeSettings::RecipeSettings(const std::map<std::string, std::string>& table) {
  for (const auto& [key, value] : table) {
    if (key == "planned") {
      planned = parse_flag(key, value);
    } else if (key == "b_transposed") {
      b_transposed = parse_flag(key, value);
    } else if (key == "shape") {
      shape = parse_size(value);
    } else if (key == "input") {
      input = parse_input(value);
    } else if (key == "instructions") {
      instructions = value;
    } else if (key == "entry") {
      entry = value;
    } else {
      throw InputError(
          unknown_name("AIE setting", key,
                       {"planned", "b_transposed", "shape", "input", "instructions", "entry"}));
    }
  }
  if (planned && shape.has_value() != input.has_value()) {
    throw InputError("a plan around a fixed binary needs both of the settings shape and input");
  }
  if (!planned && table.contains("b_transposed")) {
    throw InputError(
        "b_transposed needs planned = true; without a plan, list the recipe's layouts");
  }
}

std::optional<Schedule> RecipeSettings::schedule(const Array& array, const Problem& problem) const {
  if (!planned) {
    require_match(*this, problem);
    return std::nullopt;
  }
  return shape ? fit_schedule(problem, *shape, input.value(), b_transposed)
               : plan_schedule(array, problem, b_transposed);
}

}  // namespace gemmbench::aie
