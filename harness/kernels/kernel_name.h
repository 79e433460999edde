#pragma once

#include <string>
#include <vector>

namespace gemmbench {

/// A kernel as --kernel and results name it: "mfma", "mfma[BM=128,BK=32]" or "my.toml[BM=64]".
struct KernelName {
  explicit KernelName(std::string_view text);
  KernelName(std::string family, std::string_view configuration);

  std::string base;
  std::vector<std::string> parameters;

  bool is_recipe_file() const;
  std::string configuration() const;
  std::string text() const;
  /// With only the stem of a recipe's path.
  KernelName shortened() const;
  /// Whether `other` has this base and at least these parameters.
  bool selects(const KernelName& other) const;
};

}  // namespace gemmbench
