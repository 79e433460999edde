#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmbench {

/// What the columns of a CSV catalogue mean.
struct CsvHeader {
  std::vector<std::string> keys;     ///< of each column; empty for one that is not read
  std::vector<std::string> ignored;  ///< titles of such columns, to tell the user
  bool has_results = false;          ///< the file is a run's output
};

/// The key that a title stands for: "A Type" is a_type, and "dtype" is types.
std::string column_key(std::string_view title);

/// Whether these titles give all three sizes.
bool is_whole_header(const std::vector<std::string>& titles);

/// How many of them are columns of a workload.
size_t count_known_titles(const std::vector<std::string>& titles);

/// Throws an InputError if a size is missing, a column is repeated, or an unknown one looks as if
/// it describes the problem: to ignore that would test a different problem.
CsvHeader parse_csv_header(const std::vector<std::string>& titles);

}  // namespace gemmbench
