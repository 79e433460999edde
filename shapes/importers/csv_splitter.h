#pragma once

#include <csv.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapes/input.h"

namespace gemmbench {

/// libcsv, a line at a time, so that the caller knows the line of each record.
class CsvSplitter {
 public:
  explicit CsvSplitter(char separator);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter();

  /// The cells of the record that `line` completes, or nothing if a quoted cell goes on.
  std::optional<std::vector<std::string>> feed(std::string_view line);

  bool is_inside_quotes() const { return pending_bytes_ > 0; }
  /// The size so far of a record that is not complete.
  size_t pending_bytes() const { return pending_bytes_; }

 private:
  void parse(std::string_view text);

  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool complete_ = false;
  size_t pending_bytes_ = 0;
};

bool is_csv_comment(std::string_view line);

using CsvRecordVisitor = std::function<void(const std::vector<std::string>& cells, int64_t line)>;

/// Gives each remaining record with the line on which it starts, and returns how many comments it
/// passed over. Throws an InputError if a quote is never closed.
int64_t read_csv_records(Input& input, char separator, const CsvRecordVisitor& visit);

}  // namespace gemmbench
