#include "harness/expect/known_failure_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/toml/parse_toml.h"
#include "harness/toml/toml_field.h"
#include "shapes/importers/csv_header.h"
#include "shapes/importers/csv_splitter.h"
#include "shapes/importers/toml_catalog.h"
#include "shapes/input.h"

namespace gemmbench {
namespace {

using Cells = std::vector<std::string>;
using Entries = std::vector<KnownFailure>;

constexpr size_t max_file_bytes = size_t{4} << 20;

/// Runs `step`, and puts `where` before any error of its own.
template <class Step>
void at(const std::string& where, const Step& step) {
  try {
    step();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", where, error.what()));
  }
}

bool is_for_people(const std::string& key) {
  static const Cells titles = {"note",    "notes", "comment", "comments", "remark",
                               "remarks", "owner", "issue",   "ticket",   "bug",
                               "link",    "url",   "date"};
  return key.starts_with('#') || std::ranges::count(titles, key) > 0;
}

KnownFailure read_table(const TomlField& table) {
  KnownFailure entry(table.where());
  for (const TomlField& member : table.members()) {
    if (is_for_people(column_key(member.key()))) {
      continue;
    }
    if (member.items().empty()) {
      member.fail("an empty list matches nothing");
    }
    for (const TomlField& value : member.items()) {
      const std::string text = value.text();
      value.located([&] { entry.add(column_key(member.key()), text); });
    }
  }
  table.located([&] { entry.require_complete(); });
  return entry;
}

Entries read_toml(const std::string& file, const std::string& text) {
  const toml::table document = parse_toml(text, file);
  const TomlField root(&document, "the file");
  root.allow_only({"expect"});
  Entries entries;
  for (const TomlField& table : root["expect"].items()) {
    entries.push_back(read_table(table));
  }
  return entries;
}

struct Header {
  char separator;
  Cells keys;  ///< empty for a column to ignore
};

/// The header, if `line` has the title `reason` among others.
std::optional<Header> parse_header(std::string_view line) {
  for (const char separator : {',', ';', '\t'}) {
    Cells keys = CsvSplitter(separator).feed(line).value_or(Cells());
    std::ranges::transform(keys, keys.begin(), column_key);
    if (keys.size() < 2 || std::ranges::count(keys, "reason") == 0) {
      continue;
    }
    for (std::string& key : keys) {
      // A misspelt title that was ignored would let more cases fail than were meant.
      if (key.empty() || is_for_people(key)) {
        key = key.empty() ? "" : "#";
      } else if (std::ranges::count(KnownFailure::keys(), key) == 0) {
        throw InputError(unknown_name("column", key, KnownFailure::keys()) +
                         " (a title that starts with # is ignored)");
      } else if (std::ranges::count(keys, key) > 1) {
        throw InputError("two columns give " + key);
      }
    }
    return Header{separator, keys};
  }
  return std::nullopt;
}

void read_row(const Header& header, const Cells& cells, const std::string& where,
              Entries& entries) {
  const auto is_blank = [](const std::string& cell) { return trim(cell).empty(); };
  const auto repeats_title = [](const std::string& cell, const std::string& key) {
    return key == "#" || column_key(cell) == key;
  };
  if (std::ranges::all_of(cells, is_blank) ||
      std::ranges::equal(cells, header.keys, repeats_title)) {
    return;
  }
  KnownFailure entry(where);
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string key = i < header.keys.size() ? header.keys[i] : "";
    if (is_blank(cells[i]) || key == "#") {
      continue;
    }
    if (key.empty()) {
      throw InputError(fmt::format("cell {} has no title; quote a cell that holds '{}'", i + 1,
                                   header.separator));
    }
    entry.add(key, cells[i]);
  }
  entry.require_complete();
  entries.push_back(std::move(entry));
}

Entries read_csv(Input& input) {
  const auto here = [&] { return fmt::format("{}:{}", input.name(), input.line_number()); };
  std::optional<Header> header;
  std::string first_text;
  while (!header) {
    const std::optional<std::string_view> line = input.next_line();
    if (!line && first_text.empty()) {
      return {};
    }
    if (!line) {
      throw InputError(first_text +
                       ": expected TOML with [[expect]] tables, or CSV with a column 'reason'");
    }
    if (!trim(*line).empty() && !is_csv_comment(*line)) {
      first_text = first_text.empty() ? here() : first_text;
      at(here(), [&] { header = parse_header(*line); });
    }
  }
  Entries entries;
  read_csv_records(input, header->separator, [&](const Cells& cells, int64_t line) {
    const std::string where = fmt::format("{}:{}", input.name(), line);
    at(where, [&] { read_row(*header, cells, where, entries); });
  });
  return entries;
}

}  // namespace

std::vector<KnownFailure> read_known_failures(const std::string& file) {
  const std::string text = Input(std::filesystem::path(file)).rest(max_file_bytes);
  Input input(file, text);
  return is_toml_catalog(input.head()) ? read_toml(file, text) : read_csv(input);
}

}  // namespace gemmbench
