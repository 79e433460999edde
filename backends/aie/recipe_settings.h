#pragma once

#include <map>
#include <optional>
#include <string>

#include "backends/aie/schedule.h"

namespace gemmbench::aie {

/// The [settings] table of an AIE recipe.
struct RecipeSettings {
  /// Throws an InputError for an unknown key or a bad value.
  explicit RecipeSettings(const std::map<std::string, std::string>& table);

  /// The plan around the recipe's binaries; nothing if they take the problem as it stands. Throws
  /// Unsupported if they cannot serve it.
  std::optional<Schedule> schedule(const Array& array, const Problem& problem) const;

  bool planned = false;
  bool b_transposed = true;
  std::optional<Tile> shape;    ///< the only one that the binary computes
  std::optional<Format> input;  ///< the only one that it takes
  std::string instructions;     ///< the file that goes with a prebuilt xclbin
  std::string entry;            ///< the kernel, if the xclbin has several
};

}  // namespace gemmbench::aie
