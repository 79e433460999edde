#include "shapes/importers/csv_splitter.h"

#include <utility>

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

}  // namespace gemmbench
