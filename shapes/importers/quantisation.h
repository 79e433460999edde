#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

namespace re2 {
class RE2;
}

namespace gemmbench {

/// Modules as a quantization_config names them: by a part of the path between dots, with * for
/// anything, by "re:" and a regular expression, or by the class "Linear".
class ModuleSet {
 public:
  ModuleSet() = default;
  /// Throws an InputError if a pattern is not valid.
  explicit ModuleSet(const std::vector<std::string>& patterns);

  /// `module` is such as "layers.3.mlp.up_proj" or "lm_head".
  bool contains(const std::string& module) const;

 private:
  bool is_named(const std::string& path) const;

  std::unordered_set<std::string> names_;  ///< the patterns without wildcards
  std::shared_ptr<const re2::RE2> expression_;
};

/// Which of a model's projections are quantised, and to what.
struct Quantisation {
  /// Either is empty where it keeps the model's type.
  struct Types {
    std::string activations;
    std::string weights;
  };
  struct Group {
    ModuleSet targets;
    Types types;
  };

  std::vector<Group> groups;  ///< the last that has a module decides
  ModuleSet ignored;

  Types types_of(const std::string& module) const;
};

}  // namespace gemmbench
