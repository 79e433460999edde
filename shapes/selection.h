#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "harness/gemm/packed_row.h"

namespace gemmbench {

/// The options that choose problems, as typed. One that was not given is empty.
struct Selection {
  std::vector<std::string> catalogs;
  std::vector<std::string> shapes;
  std::vector<std::string> cases;
  /// These four replace a catalogue's values, and fill in what a shape or a case leaves out.
  std::string types;
  std::string layout;
  std::string alpha;
  std::string beta;
  std::string filter;
  std::vector<int64_t> tokens;
  int64_t context = 0;
  int64_t top = 0;
};

struct Selected {
  std::vector<PackedRow> rows;
  std::vector<std::string> notes;  ///< what was skipped, merged or changed, to tell the user
};

/// The distinct rows of the catalogues, shapes and cases, in that order, valid and canonical. D
/// stays "D" unless tokens were given, or the filter matches only some of its default values.
/// With `top`, they are those with the most work, and in its order.
/// Throws an InputError for any bad input, and if nothing is selected.
Selected select_rows(const Selection& selection);

/// The workloads of selected rows, with each D at 1, 16 and 128.
std::vector<Workload> bind_workloads(const std::vector<PackedRow>& rows);

/// The name and description of each built-in catalogue.
std::vector<std::pair<std::string, std::string>> builtin_catalogs();

}  // namespace gemmbench
