#include "shapes/importers/csv_catalog.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "harness/gemm/errors.h"
#include "harness/gemm/spreadsheet_text.h"
#include "harness/gemm/text.h"
#include "shapes/importers/csv_header.h"
#include "shapes/importers/csv_splitter.h"

namespace gemmbench {
namespace {

using Cells = std::vector<std::string>;

struct HeaderLine {
  int64_t number;
  char separator;
  Cells titles;
};

/// Dashes are the rule under the header of a Markdown table.
bool is_blank_or_rule(std::string_view cell) {
  return cell.find_first_not_of(" \t-:") == std::string_view::npos;
}

/// The header's line tells the separator. Failing a whole header, one that is nearly right is
/// returned, so that the message can say what it lacks.
std::optional<HeaderLine> find_header(std::string_view head) {
  constexpr int64_t max_lines_above = 1000;
  Input input("", head);
  std::optional<HeaderLine> nearly;
  std::optional<HeaderLine> commented;
  while (auto line = input.next_line()) {
    const bool comment = is_csv_comment(*line);
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvSplitter splitter(separator);
      const auto titles = splitter.feed(comment ? trim(*line).substr(1) : *line);
      if (titles && is_whole_header(*titles)) {
        commented = {input.line_number(), separator, *titles};
        if (!comment) {
          return commented;
        }
      } else if (titles && !nearly && !comment && count_known_titles(*titles) >= 2) {
        nearly = {input.line_number(), separator, *titles};
      }
    }
    if (input.line_number() > max_lines_above) {
      break;
    }
  }
  return nearly ? nearly : commented;  // NumPy writes its header as a comment.
}

/// A number as a spreadsheet shows it: "1,024", "1024.0" or, for alpha and beta, "0,5". What could
/// be read in two ways, such as "1.000", is left for the parser to refuse.
std::string plain_number(const std::string& key, std::string cell, char separator) {
  if (key == "alpha" || key == "beta") {
    static const RE2 decimal_comma(R"(^([+-]?\d+),(\d+(?:[eE][+-]?\d+)?)$)");
    if (separator != ',') {
      RE2::Replace(&cell, decimal_comma, R"(\1.\2)");
    }
    return cell;
  }
  if (cell.find_first_not_of("0123456789") == std::string::npos || !std::isdigit(cell[0] & 0xff)) {
    return cell;
  }
  static const RE2 zero_fraction(R"(^(.*\d)[.,]0{1,2}$)");
  static const RE2 grouped(R"([1-9]\d{0,2}(?:[.,_' \x{a0}\x{202f}\x{2019}]\d{3})+)");
  static const RE2 mark(R"(\D)");
  std::string whole = cell;
  RE2::Replace(&whole, zero_fraction, R"(\1)");
  const bool ambiguous = (separator != ';' && whole.find('.') != std::string::npos) ||
                         (separator != ',' && whole.size() <= 7 &&
                          (whole.ends_with(".000") || whole.ends_with(",000")));
  if (!ambiguous && RE2::FullMatch(whole, grouped)) {
    RE2::GlobalReplace(&whole, mark, "");
  }
  return whole.find_first_not_of("0123456789") == std::string::npos ? whole : cell;
}

Fields to_row(const CsvHeader& header, const Cells& cells, char separator) {
  Fields fields;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string cell(trim(cells[i]));
    if (cell.empty()) {
      continue;
    }
    if (i >= header.keys.size()) {
      throw InputError(fmt::format("{} cells, but the header has {}; quote a cell that holds '{}'",
                                   cells.size(), header.keys.size(), separator));
    }
    if (const std::string& key = header.keys[i]; key == "name" || key == "model") {
      fields[key] = from_spreadsheet_text(cell);
    } else if (!key.empty()) {
      fields[key] = plain_number(key, cell, separator);
    }
  }
  const auto has = [&](const char* key) { return fields.contains(key); };
  if (std::ranges::none_of(std::array{"shape", "m", "n", "k", "conv_input"}, has)) {
    throw InputError("this row has no sizes; remove it, or start it with #");
  }
  return fields;
}

class Reader {
 public:
  Reader(Catalog& catalog, const HeaderLine& first)
      : catalog_(catalog), separator_(first.separator) {
    take_header(first.titles, first.number);
  }

  void read(Input& input) {
    const int64_t comments = read_csv_records(
        input, separator_, [&](const Cells& cells, int64_t line) { take(cells, line); });
    if (comments > 0) {
      catalog_.note(fmt::format("skipped {} line(s) that start with #", comments));
    }
  }

 private:
  void take(const Cells& cells, int64_t line) {
    if (std::ranges::all_of(cells, is_blank_or_rule)) {
      return;
    }
    // Files that were joined have a header each.
    const auto is_size = [](const std::string& cell) { return std::isdigit(cell[0] & 0xff) != 0; };
    if (std::ranges::none_of(cells, is_size) && is_whole_header(cells)) {
      take_header(cells, line);
      return;
    }
    const Fields row = catalog_.at_line(line, [&] { return to_row(header_, cells, separator_); });
    catalog_.add(row, line, header_.has_results ? Repeat::ignored : Repeat::adds);
  }

  void take_header(const Cells& titles, int64_t line) {
    const Cells noted = header_.ignored;
    header_ = catalog_.at_line(line, [&] { return parse_csv_header(titles); });
    if (!header_.ignored.empty() && header_.ignored != noted) {
      catalog_.note(fmt::format("ignored the column(s) {}", fmt::join(header_.ignored, ", ")));
    }
  }

  Catalog& catalog_;
  char separator_;
  CsvHeader header_;
};

}  // namespace

bool is_csv_catalog(std::string_view head) {
  return find_header(head).has_value();
}

void read_csv_catalog(Input& input, Catalog& catalog) {
  const HeaderLine header = find_header(input.head()).value();
  int64_t lines_above = 0;
  while (input.line_number() < header.number) {
    const std::string_view line = input.next_line().value();
    lines_above +=
        input.line_number() < header.number && !trim(line).empty() && !is_csv_comment(line);
  }
  if (lines_above > 0) {
    catalog.note(fmt::format("skipped {} line(s) above the header", lines_above));
  }
  Reader(catalog, header).read(input);
}

}  // namespace gemmbench
