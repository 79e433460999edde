#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/api/backend.h"
#include "harness/kernels/recipe_spec.h"

namespace gemmbench {

/// A plan written as a file, with a tuning space, for one device.
class Recipe {
 public:
  /// Throws an InputError that names the file and line of a mistake.
  Recipe(const std::filesystem::path& file, const DeviceInfo& device,
         const BackendOptions& options);
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  const std::vector<std::string>& backends() const { return spec_.backends; }
  const std::string& backend_place() const { return spec_.backend_place; }

  /// The whole tuning space, constraints aside.
  const std::vector<std::string>& all_configurations() const { return names_; }

  /// Whether the space is open, and this gives each parameter a whole number, in their order.
  bool admits(const std::string& configuration) const { return parse(configuration).has_value(); }

  /// Why the recipe is not meant for this target or these types, or nothing if it is.
  std::optional<std::string> find_mismatch(const Problem& problem) const;

  /// The configurations that meet the constraints, best first, as "BM=64,BK=32".
  std::vector<std::string> configurations(const Problem& problem);

  /// The plan of one configuration, for the backend to finish. Throws Unsupported with the reason.
  Plan draft(const Problem& problem, const std::string& configuration);

  /// A backend's complaint about a draft, after the file and line of what it names.
  std::string locate(const std::string& complaint) const;

 private:
  std::optional<Configuration> parse(const std::string& configuration) const;
  bool takes_types(const Problem& problem) const;
  std::optional<std::string> find_refusal(const Problem& problem) const;
  bool runs_transposed(const Problem& problem) const;
  void set_problem(const Problem& problem);
  void set_configuration(const Configuration& configuration);

  std::string file_;
  std::filesystem::path folder_;
  std::string target_;
  bool prepack_;
  Scope scope_;
  RecipeSpec spec_;
  std::vector<std::string> names_;  ///< of the configurations
};

}  // namespace gemmbench
