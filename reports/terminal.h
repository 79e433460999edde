#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/gemm/result.h"
#include "reports/terminal_columns.h"

namespace gemmbench {

/// A run as it happens: a table of about 120 columns whose rows appear as cases finish, then a
/// summary. An interactive report has colour and a progress line; any other is plain text.
class TerminalReport {
 public:
  TerminalReport(std::FILE* out, bool interactive);

  /// Chooses the columns and prints the heading. The columns on compiling appear if a planned case
  /// is compile-only or has `compile_s`, `binary_bytes` or `binary_source`.
  void begin(std::span<const Result> planned);

  /// Replaces the progress line. It may be called before `begin`.
  void progress(std::string_view activity, int64_t done, int64_t total,
                std::optional<double> seconds_left);

  void row(const Result& result);
  void end(const Run& run);

 private:
  /// Prints whole lines, in place of the progress line.
  void print(std::string_view lines);
  std::string styled(std::string_view style, std::string_view text) const;
  std::string remarks(const Result& result) const;

  std::FILE* out_;
  bool interactive_;
  bool colour_;
  std::vector<TerminalColumn> columns_;
};

}  // namespace gemmbench
