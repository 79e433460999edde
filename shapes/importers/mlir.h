#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// The contractions of linalg, in any surroundings. Each is named after its function.
bool is_mlir(std::string_view head);
void read_mlir(Input& input, Catalog& catalog);

/// The .mlir files of a folder that IREE has dumped, less its other stages of the same dispatches.
std::vector<std::filesystem::path> mlir_files(const std::filesystem::path& folder);
void read_mlir_files(const std::vector<std::filesystem::path>& files, Catalog& catalog);

}  // namespace gemmbench
