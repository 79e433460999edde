#include "shapes/catalog.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/row.h"

namespace gemmbench {

Catalog::Entry::Entry(const Fields& row, int64_t line)
    : row_(row), count_(parse_integer(row.at("count"), "count")), line_(line) {}

Fields Catalog::Entry::row() const {
  Fields row = row_.fields();
  row["count"] = std::to_string(count_);
  return row;
}

void Catalog::Entry::add_count(int64_t times) {
  count_ = sum_of_counts(count_, times);
}

std::pair<size_t, bool> Catalog::insert(const Fields& row, int64_t line) {
  const auto [known, is_new] = index_.try_emplace(Digest(row_identity(row)), entries_.size());
  if (is_new) {
    entries_.emplace_back(row, file_.empty() ? line : 0);
  }
  if (entries_.size() > max_rows) {
    throw InputError(fmt::format("more than {} distinct problems", max_rows));
  }
  return {known->second, is_new};
}

void Catalog::add(const Fields& fields, int64_t line, Repeat repeat) {
  at_line(line, [&] {
    const Fields row = canonical_row(fields);
    if (const auto [position, is_new] = insert(row, line); !is_new && repeat == Repeat::adds) {
      entries_[position].add_count(parse_integer(row.at("count"), "count"));
      ++added_repeats_;
    }
  });
}

size_t Catalog::declare(Fields fields, int64_t line) {
  return at_line(line, [&] {
    fields["count"] = std::to_string(0);
    return insert(canonical_row(fields), line).first;
  });
}

void Catalog::count(size_t position, int64_t times) {
  Entry& entry = entries_.at(position);
  at_line(entry.line(), [&] { entry.add_count(times); });
}

std::string Catalog::place(int64_t line) const {
  return file_.empty() ? fmt::format("line {}", line) : fmt::format("{}:{}", file_, line);
}

void Catalog::note(std::string_view text) {
  notes_.push_back(fmt::format("{}: {}", source_, text));
}

void Catalog::reject(int64_t line, std::string_view cause) const {
  constexpr size_t max_cause_bytes = 600;  // A cause quotes its input, which may be any length.
  throw InputError(fmt::format(
      "{}{}: {}{}", file_.empty() ? source_ : file_, line > 0 ? fmt::format(":{}", line) : "",
      cause.substr(0, max_cause_bytes), cause.size() > max_cause_bytes ? "..." : ""));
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
