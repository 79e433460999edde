#include "shapes/importers/tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "shapes/row.h"

namespace gemmbench {
namespace {

// Remarks quote the input, so that neither their number nor their length has a natural bound.
constexpr size_t max_remarks = 24;
constexpr size_t max_remark_bytes = 120;

// Rows that are spelt differently and mean the same could otherwise fill memory.
constexpr size_t max_spellings = 50'000;

}  // namespace

Tally::Entry Tally::record(const Reading& reading, int64_t line) {
  if (reading.calls < 0) {
    catalog_.reject(line, fmt::format("a count must not be negative: {}", reading.calls));
  }
  Entry entry;
  entry.calls = reading.calls;
  if (!reading.skipped.empty()) {
    entry.remarks.push_back(remark("skipped " + reading.skipped, line));
    return entry;
  }
  for (const Fields& row : reading.rows) {
    entry.positions.push_back(position_of(row, line));
  }
  for (const std::string& what : reading.left_out) {
    entry.remarks.push_back(remark("left out " + what, line));
  }
  return entry;
}

size_t Tally::position_of(const Fields& row, int64_t line) {
  if (positions_.size() > max_spellings) {
    positions_.clear();
  }
  const auto [known, is_new] = positions_.try_emplace(Digest(row_identity(row)), 0);
  if (is_new) {
    known->second = catalog_.declare(row, line);
    calls_.resize(catalog_.entries().size());
  }
  return known->second;
}

Tally::Remark* Tally::remark(const std::string& text, int64_t line) {
  std::string key = text.substr(0, max_remark_bytes);
  if (remarks_.size() >= max_remarks && !remarks_.contains(key)) {
    key = "skipped or left out other things";
  }
  Remark& remark = remarks_[key];
  if (remark.first.empty()) {
    remark.first = catalog_.place(line);
  }
  return &remark;
}

void Tally::count(const Entry& entry, int64_t line, int64_t times) {
  if (entry.positions.empty()) {
    ++(entry.remarks.empty() ? skipped_ : declined_);
  } else {
    ++read_;
    simplified_ += entry.remarks.empty() ? 0 : 1;
  }
  for (Remark* remark : entry.remarks) {
    ++remark->units;
  }
  for (const size_t position : entry.positions) {
    int64_t calls = 0;
    if (__builtin_mul_overflow(entry.calls, times, &calls) ||
        __builtin_add_overflow(calls_[position], calls, &calls_[position])) {
      catalog_.reject(line, "the counts of this problem add up to more than 2^63");
    }
  }
}

void Tally::finish() {
  for (size_t position = 0; position < calls_.size(); ++position) {
    catalog_.count(position, calls_[position]);
  }
  catalog_.note(
      fmt::format("{} {}: {} read as GEMMs ({} distinct, {} simplified), {} skipped as not GEMMs{}",
                  read_ + skipped_ + declined_, units_, read_, calls_.size(), simplified_, skipped_,
                  declined_ > 0 ? fmt::format(" and {} for another reason", declined_) : ""));
  for (const auto& [text, remark] : remarks_) {
    catalog_.note(
        fmt::format("{}: {} of the {}, first at {}", text, remark.units, units_, remark.first));
  }
}

}  // namespace gemmbench
