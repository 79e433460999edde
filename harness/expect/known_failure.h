#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// A result with the text that patterns are held against, made once for all entries.
struct DescribedResult {
  explicit DescribedResult(const Result& described);

  const Result& result;
  std::map<std::string, std::vector<std::string>> parts;  ///< by key
};

/// One entry of an --expect file: patterns that select cases, how those may fail, and why.
class KnownFailure {
 public:
  /// `where` is the file and line.
  explicit KnownFailure(std::string where) : where_(std::move(where)) {}

  static const std::vector<std::string>& keys();

  /// Takes one value of a key. Several are alternatives. Throws an InputError that names the cause.
  void add(const std::string& key, std::string_view value);
  /// Throws an InputError unless there is a reason and a pattern.
  void require_complete() const;

  const std::string& where() const { return where_; }
  const std::string& reason() const { return reason_; }

  /// Whether the entry is about this case, however it ended.
  bool selects(const DescribedResult& described) const;
  /// For a selected case: whether it failed as listed, or got past where it is listed to fail.
  bool allows(const DescribedResult& described) const;
  bool is_mended_in(const DescribedResult& described) const;

 private:
  /// A pattern for each part of a value, such as the sizes of a shape.
  using Pattern = std::vector<std::string>;

  bool matches(const std::string& key, const DescribedResult& described) const;

  std::string where_;
  std::string reason_;
  bool flaky_ = false;
  std::map<std::string, std::vector<Pattern>> patterns_;
};

}  // namespace gemmbench
