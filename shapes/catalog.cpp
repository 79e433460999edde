#include "shapes/catalog.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "shapes/row.h"

namespace gemmbench {

void Catalog::add(const Fields& fields, int64_t line, Repeat repeat) {
  try {
    Fields row = canonical_row(fields);
    const auto [known, is_new] = index_.try_emplace(row_identity(row), entries_.size());
    if (is_new) {
      entries_.push_back({std::move(row), line});
    } else if (repeat == Repeat::adds) {
      add_count(entries_[known->second].row, row);
      ++added_repeats_;
    }
  } catch (const InputError& error) {
    reject(line, error.what());
  }
  if (entries_.size() > max_rows) {
    reject(line, fmt::format("more than {} distinct problems", max_rows));
  }
}

void Catalog::note(std::string_view text) {
  notes_.push_back(fmt::format("{}: {}", source_, text));
}

void Catalog::reject(int64_t line, std::string_view cause) const {
  constexpr size_t max_cause_bytes = 600;  // A cause quotes its input, which may be any length.
  throw InputError(fmt::format("{}{}: {}{}", source_, line > 0 ? fmt::format(":{}", line) : "",
                               cause.substr(0, max_cause_bytes),
                               cause.size() > max_cause_bytes ? "..." : ""));
}

std::vector<std::string> Catalog::notes() const {
  std::vector<std::string> notes = notes_;
  if (added_repeats_ > 0) {
    notes.push_back(fmt::format("{}: added the counts of {} repeated row(s) to the first of each",
                                source_, added_repeats_));
  }
  return notes;
}

}  // namespace gemmbench
