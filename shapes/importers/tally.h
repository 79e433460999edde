#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shapes/catalog.h"

namespace gemmbench {

/// What one line or op stands for. With no rows and no reason, it is simply not a GEMM.
struct Reading {
  std::vector<Fields> rows;        ///< without counts
  int64_t calls = 1;               ///< of each row
  std::set<std::string> left_out;  ///< what the rows lack, such as "bias"
  std::string skipped;             ///< why there are no rows, if the user might expect some
};

/// Accounts for every line or op of an input, and adds up how often each problem runs. A row is
/// validated once, however often it appears.
class Tally {
 public:
  struct Remark {
    int64_t units = 0;
    std::string first;
  };
  /// A Reading, reduced to what it takes to count it.
  struct Entry {
    std::vector<size_t> positions;
    int64_t calls = 1;
    std::vector<Remark*> remarks;
  };

  /// `units` is "lines" or "ops".
  Tally(Catalog& catalog, std::string_view units) : catalog_(catalog), units_(units) {}

  Entry record(const Reading& reading, int64_t line);
  /// Counts one line or op, which says that it stands for `times` of itself.
  void count(const Entry& entry, int64_t line, int64_t times = 1);
  /// Counts one that is not a GEMM.
  void skip() { ++skipped_; }

  /// Gives the catalogue its counts, and notes of what was read, skipped and simplified.
  void finish();

 private:
  size_t position_of(const Fields& row, int64_t line);
  Remark* remark(const std::string& text, int64_t line);

  Catalog& catalog_;
  std::string units_;
  std::unordered_map<Digest, size_t, Digest::Hash> positions_;
  std::vector<int64_t> calls_;
  std::map<std::string, Remark> remarks_;
  int64_t read_ = 0;
  int64_t skipped_ = 0;
  int64_t declined_ = 0;
  int64_t simplified_ = 0;
};

}  // namespace gemmbench
