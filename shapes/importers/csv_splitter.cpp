#include "shapes/importers/csv_splitter.h"

#include <fmt/format.h>

#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

CsvSplitter::CsvSplitter(char separator) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 4096);
}

CsvSplitter::~CsvSplitter() {
  csv_free(&parser_);
}

std::optional<std::vector<std::string>> CsvSplitter::feed(std::string_view line) {
  complete_ = false;
  parse(line);
  if (!line.ends_with('\n') && !line.ends_with('\r')) {
    parse("\n");
  }
  pending_bytes_ = complete_ ? 0 : pending_bytes_ + line.size();
  return complete_ ? std::optional(std::exchange(cells_, {})) : std::nullopt;
}

void CsvSplitter::parse(std::string_view text) {
  const auto on_cell = [](void* cell, size_t size, void* self) {
    static_cast<CsvSplitter*>(self)->cells_.emplace_back(static_cast<const char*>(cell), size);
  };
  const auto on_record = [](int, void* self) { static_cast<CsvSplitter*>(self)->complete_ = true; };
  csv_parse(&parser_, text.data(), text.size(), on_cell, on_record, this);
}

bool is_csv_comment(std::string_view line) {
  return trim(line).starts_with('#');
}

int64_t read_csv_records(Input& input, char separator, const CsvRecordVisitor& visit) {
  CsvSplitter splitter(separator);
  int64_t first_line = 0;
  int64_t comments = 0;
  while (const auto line = input.next_line()) {
    if (!splitter.is_inside_quotes()) {
      first_line = input.line_number();
      if (is_csv_comment(*line)) {
        ++comments;
        continue;
      }
    }
    if (const auto cells = splitter.feed(*line)) {
      visit(*cells, first_line);
    } else if (splitter.pending_bytes() > Input::max_line_bytes) {
      break;
    }
  }
  if (splitter.is_inside_quotes()) {
    throw InputError(fmt::format("{}:{}: a quote is never closed", input.name(), first_line));
  }
  return comments;
}

}  // namespace gemmbench
