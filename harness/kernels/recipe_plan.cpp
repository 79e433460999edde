#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/kernels/recipe_spec.h"

namespace gemmbench {
namespace {

std::array<int64_t, 3> triple(const std::vector<Expression>& sides) {
  std::array<int64_t, 3> values = {1, 1, 1};
  std::ranges::transform(sides, values.begin(), &Expression::integer);
  return values;
}

std::vector<std::string> words(const std::vector<Template>& command) {
  std::vector<std::string> all(command.size());
  std::ranges::transform(command, all.begin(), &Template::text);
  return all;
}

Argument scalar(const std::string& type, const Expression& value) {
  Argument argument{.bytes = type.ends_with("64") ? 8U : (type.ends_with("32") ? 4U : 2U)};
  if (type.starts_with('f')) {
    argument.values = {static_cast<int64_t>(encode(parse_type(type).element, value.number())), 1};
    return argument;
  }
  const int64_t number = value.integer();
  const bool fits = type == "i32"   ? std::in_range<int32_t>(number)
                    : type == "u32" ? std::in_range<uint32_t>(number)
                                    : (type == "i64" || number >= 0);
  if (!fits) {
    throw Unsupported(fmt::format("{} is {}, which does not fit the kernel's {} argument",
                                  value.source(), number, type));
  }
  argument.values = {number};
  return argument;
}

Launch evaluate_launch(const LaunchSpec& spec) {
  Launch launch{.entry = spec.entry.text(),
                .grid = triple(spec.grid),
                .block = triple(spec.block),
                .cluster = triple(spec.cluster),
                .shared_bytes = spec.shared_bytes ? spec.shared_bytes->integer() : 0,
                .prepares = spec.prepares};
  for (const ArgumentSpec& argument : spec.arguments) {
    if (argument.kind == Argument::Kind::scalar) {
      launch.arguments.push_back(scalar(argument.scalar_type, argument.values.at(0)));
    } else {
      Argument& added = launch.arguments.emplace_back(Argument{argument.kind, argument.slot()});
      std::ranges::transform(argument.values, std::back_inserter(added.values),
                             &Expression::integer);
    }
  }
  return launch;
}

Contract evaluate_contract(const std::map<std::string, Expression>& terms) {
  const auto term = [&](const char* key, int absent = 0) {
    const auto found = terms.find(key);
    return found == terms.end() ? absent : static_cast<int>(found->second.integer());
  };
  return {term("accumulator_bits"),        term("truncation_block"),
          term("promotion_interval"),      term("partial_sum_bits"),
          term("flushes_subnormals") != 0, term("keeps_infinities", 1) != 0};
}

CompileJob evaluate_job(const CompileSpec& spec) {
  if (std::string prebuilt = spec.binary.text(); !prebuilt.empty()) {
    return {.binary = std::move(prebuilt)};
  }
  CompileJob job{.command = words(spec.command),
                 .ir_pattern = spec.ir_pattern,
                 .ir_command = words(spec.ir_command),
                 .version_command = words(spec.version_command),
                 .outputs = spec.outputs};
  for (const auto& [name, content] : spec.files) {
    job.files[name] = content.text();
  }
  return job;
}

}  // namespace

Plan evaluate_recipe(const RecipeSpec& spec) {
  for (const Requirement& requirement : spec.requirements) {
    if (!requirement.test.holds()) {
      throw Unsupported(requirement.reason ? requirement.reason->text()
                                           : "requires " + requirement.test.source());
    }
  }
  Plan plan{.contract = evaluate_contract(spec.contract),
            .tile = triple(spec.tile),
            .prepacked_bytes = spec.prepacked_bytes ? spec.prepacked_bytes->integer() : 0};
  std::ranges::transform(
      spec.workspaces, plan.workspaces.begin(), [](const WorkspaceSpec& workspace) {
        return Workspace{std::max<int64_t>(workspace.bytes.integer(), 0), workspace.zeroed};
      });
  if (spec.compile) {
    plan.jobs.push_back(evaluate_job(*spec.compile));
  }
  for (const LaunchSpec& each : spec.launches) {
    // Devices refuse an empty grid, which is what an empty problem gives.
    if ((!each.when || each.when->holds()) && std::ranges::min(triple(each.grid)) > 0) {
      plan.launches.push_back(evaluate_launch(each));
    }
  }
  for (const auto& [key, value] : spec.settings) {
    plan.settings[key] = value.text();
  }
  return plan;
}

}  // namespace gemmbench
