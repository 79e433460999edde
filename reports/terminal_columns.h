#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// A column of the terminal's table. Its width is fixed before any case runs, so rows can stream.
struct TerminalColumn {
  std::string_view title;
  std::string (*text)(const Result&);
  size_t width;
  bool right_aligned;

  /// `text`, padded to the width. One that is too long is never cut: it might be a number.
  std::string pad(std::string_view cell) const;
};

/// The columns that these cases can have, less the least useful ones if they would exceed `width`.
std::vector<TerminalColumn> choose_terminal_columns(std::span<const Result> planned, size_t width);

/// What no column says of a problem: `problem_details` less the packing.
std::string unlisted_details(const Problem& problem);

}  // namespace gemmbench
