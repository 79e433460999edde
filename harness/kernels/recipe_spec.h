#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/api/plan.h"
#include "harness/kernels/expression.h"

// A recipe as it was read: a Plan with expressions in place of numbers. docs/recipes.md has each
// key.
namespace gemmbench {

struct ArgumentSpec {
  Argument::Kind kind = Argument::Kind::scalar;
  std::function<Slot()> slot;  ///< empty for a scalar
  std::string scalar_type;
  std::vector<Expression> values;
};

struct LaunchSpec {
  Template entry;
  std::optional<Expression> when;
  std::vector<Expression> grid;
  std::vector<Expression> block;
  std::vector<Expression> cluster;
  std::optional<Expression> shared_bytes;
  std::vector<ArgumentSpec> arguments;
  bool prepares = false;
};

struct CompileSpec {
  std::vector<Template> command;
  std::vector<Template> ir_command;
  std::vector<Template> version_command;
  std::map<std::string, Template> files;
  std::string ir_pattern;
  Template binary;
  std::vector<std::string> outputs;
};

struct WorkspaceSpec {
  std::string name;
  Expression bytes;
  bool zeroed = false;
};

struct Requirement {
  Expression test;
  std::optional<Template> reason;
};

/// One point of a tuning space.
using Configuration = std::vector<std::pair<std::string, double>>;

/// For each of A, B and C, the types that it may have; none stands for any.
using TypePattern = std::array<std::vector<Type>, 3>;

struct RecipeSpec {
  std::vector<std::string> backends;
  std::string backend_place;  ///< the file and line that list them
  std::vector<std::string> targets;
  std::vector<TypePattern> types;
  std::vector<std::string> layouts;
  std::vector<Direction> directions;  ///< of the convolutions that it takes; none for a GEMM recipe
  bool general = false;
  std::vector<Requirement> requirements;

  std::vector<Configuration> configurations;
  bool open = false;  ///< whether --kernel may give values that are not listed
  std::vector<Expression> constraints;
  std::optional<Expression> score;
  std::vector<std::pair<std::string, Expression>> definitions;

  std::vector<Expression> tile;
  std::map<std::string, Expression> contract;
  std::optional<Expression> prepacked_bytes;
  std::vector<WorkspaceSpec> workspaces;
  std::optional<CompileSpec> compile;
  std::vector<LaunchSpec> launches;
  std::map<std::string, Template> settings;

  /// The file and line of each setting and {backend.NAME}, which only the backend can judge.
  std::map<std::string, std::string> places;
};

/// Reads a recipe over a scope that holds the problem's variables already. Every mistake is an
/// InputError with its file and line.
RecipeSpec read_recipe(const std::filesystem::path& file, Scope& scope);

/// The plan for the values now in the scope. Throws Unsupported if a requirement does not hold.
Plan evaluate_recipe(const RecipeSpec& spec);

}  // namespace gemmbench
