#pragma once

#include <string>
#include <string_view>

namespace gemmbench {

/// Whether a spreadsheet would evaluate `text`, or `text` less its leading apostrophes.
inline bool hides_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

/// The cell of a CSV file that a spreadsheet shows as text: formulas get an apostrophe in front.
inline std::string to_spreadsheet_text(std::string_view text) {
  return (hides_formula(text) ? "'" : "") + std::string(text);
}

/// The inverse of `to_spreadsheet_text`.
inline std::string from_spreadsheet_text(std::string_view cell) {
  return std::string(cell.starts_with('\'') && hides_formula(cell) ? cell.substr(1) : cell);
}

}  // namespace gemmbench
