#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "harness/gemm/errors.h"
#include "shapes/loader.h"

namespace gemmbench::testing {

/// The rows of a catalogue with this text, whose name in messages is "file".
inline std::vector<Fields> read_rows(const std::string& text) {
  Input input("file", text);
  const Catalog catalog = read_catalog(input);
  std::vector<Fields> rows;
  for (const Catalog::Entry& entry : catalog.entries()) {
    rows.push_back(entry.row());
  }
  return rows;
}

/// Why a catalogue with this text is refused.
inline std::string refusal(const std::string& text) {
  try {
    read_rows(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

/// For each row, the values of `keys` with spaces between, and "-" for one that it lacks.
inline std::vector<std::string> cells(const std::vector<Fields>& rows,
                                      const std::vector<std::string>& keys) {
  std::vector<std::string> lines;
  for (const Fields& row : rows) {
    std::string& line = lines.emplace_back();
    for (const std::string& key : keys) {
      line += (&key == keys.data() ? "" : " ") + (row.contains(key) ? row.at(key) : "-");
    }
  }
  return lines;
}

inline std::vector<Fields> unpacked(const std::vector<PackedRow>& rows) {
  std::vector<Fields> fields(rows.size());
  std::ranges::transform(rows, fields.begin(), &PackedRow::fields);
  return fields;
}

inline std::vector<std::string> cells(const std::vector<PackedRow>& rows,
                                      const std::vector<std::string>& keys) {
  return cells(unpacked(rows), keys);
}

}  // namespace gemmbench::testing
