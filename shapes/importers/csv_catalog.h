#pragma once

#include <string_view>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// A header that names the columns, then a problem a line, as spreadsheets and people save it.
bool is_csv_catalog(std::string_view head);
void read_csv_catalog(Input& input, Catalog& catalog);

}  // namespace gemmbench
