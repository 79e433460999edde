#include "reports/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/gemm/result_columns.h"
#include "harness/gemm/spreadsheet_text.h"
#include "reports/printable.h"

namespace gemmbench {
namespace {

std::string text_cell(std::string_view raw) {
  std::string text = to_spreadsheet_text(valid_utf8(raw));
  // Where the locale's separator is a semicolon or a tab, what follows one must not start a cell.
  const bool plain = text.find_first_of(",;\t\"\r\n") == std::string::npos &&
                     !text.starts_with('#') && !text.starts_with(' ') && !text.ends_with(' ');
  if (plain) {
    return text;
  }
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

std::vector<std::string> workload_cells(const Fields& row,
                                        const std::vector<std::string>& columns) {
  std::vector<std::string> cells;
  for (const std::string& column : columns) {
    const auto field = row.find(column);
    const std::string value = field == row.end() ? "" : field->second;
    // The others are numbers and fixed names, and a negative alpha must stay a number.
    cells.push_back(column == "name" || column == "model" ? text_cell(value) : value);
  }
  return cells;
}

std::string line(const std::vector<std::string>& cells) {
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace

std::string shapes_csv(const std::vector<PackedRow>& rows) {
  Fields used;
  for (const PackedRow& row : rows) {
    used.merge(row.fields());
  }
  std::vector<std::string> columns = row_keys();
  const auto unused = [&](const std::string& column) { return !used.contains(column); };
  const auto first_optional = std::ranges::find(columns, "count") + 1;
  columns.erase(std::remove_if(first_optional, columns.end(), unused), columns.end());

  std::string out = line(columns);
  for (const PackedRow& row : rows) {
    out += line(workload_cells(row.fields(), columns));
  }
  return out;
}

std::string results_csv(const Run& run) {
  std::set<std::string> extras;
  for (const Result& result : run.results) {
    for (const auto& [name, value] : result.extra) {
      if (find_result_column(name) == nullptr) {
        extras.insert(name);
      }
    }
  }
  std::vector<std::string> header = workload_columns();
  for (const ResultColumn& column : result_columns()) {
    header.emplace_back(column.name);
  }
  for (const std::string& name : extras) {
    header.push_back(text_cell("extra." + name));
  }

  std::string out = line(header);
  for (const Result& result : run.results) {
    std::vector<std::string> cells = workload_cells(to_fields(result.workload), workload_columns());
    for (const ResultColumn& column : result_columns()) {
      const Value value = column.get(result);
      const auto* text = std::get_if<std::string>(&value);
      cells.push_back(text != nullptr ? text_cell(*text) : to_string(value));
    }
    for (const std::string& name : extras) {
      const auto extra = result.extra.find(name);
      cells.push_back(extra == result.extra.end() ? "" : to_string(Value(extra->second)));
    }
    out += line(cells);
  }
  return out;
}

}  // namespace gemmbench
