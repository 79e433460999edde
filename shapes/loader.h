#pragma once

#include <string>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// Reads `input` with the importer that recognises its content.
Catalog read_catalog(Input& input, const ImportOptions& options = {});

/// The argument of --catalog: a built-in name, else a file or a folder, or "-" for standard input.
Catalog load_catalog(const std::string& name, const ImportOptions& options = {});

}  // namespace gemmbench
