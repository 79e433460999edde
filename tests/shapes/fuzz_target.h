#pragma once

#include <string>

#include "shapes/row.h"
#include "tests/shapes/reading.h"

namespace gemmbench::testing {

/// Reads any text. It may be refused by name, or give rows that read back as themselves; anything
/// else throws. Returns whether it gave rows.
inline bool read_any_text(const std::string& text) {
  std::vector<Fields> rows;
  try {
    rows = read_rows(text);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(':') == std::string_view::npos) {
      throw;
    }
    return false;
  }
  for (const Fields& row : rows) {
    if (canonical_row(row) != row) {
      throw std::logic_error("a row changes when it is read again: " + row_identity(row));
    }
  }
  return true;
}

}  // namespace gemmbench::testing
