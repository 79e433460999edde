#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/packed_row.h"
#include "shapes/digest.h"

namespace gemmbench {

/// What it means when an input has a row for a second time.
enum class Repeat {
  adds,     ///< the model runs it again: the counts add up
  ignored,  ///< nothing, as in the results of several backends
};

/// What the user says that an input cannot.
struct ImportOptions {
  static constexpr int64_t default_context = 1024;
  int64_t context = default_context;  ///< tokens that a model attends to
};

/// What an importer fills: the distinct rows of one input, in order, and notes for the user.
/// Memory grows with the distinct rows only.
class Catalog {
 public:
  class Entry {
   public:
    Entry(const Fields& row, int64_t line);

    /// It is canonical.
    Fields row() const;
    /// That of its first appearance; 0 if the input has no lines.
    int64_t line() const { return line_; }
    void add_count(int64_t times);

   private:
    PackedRow row_;
    int64_t count_ = 0;
    int64_t line_;
  };

  /// `source` names the input in messages.
  explicit Catalog(std::string source, const ImportOptions& options = {})
      : source_(std::move(source)), options_(options) {}

  const ImportOptions& options() const { return options_; }

  /// Says that lines are now those of another file, in a folder or included; empty for the source
  /// itself. Returns the file named before.
  std::string enter(std::string file) { return std::exchange(file_, std::move(file)); }

  /// Validates a row, which may use shorthands, and rejects the input if it is not valid.
  void add(const Fields& fields, int64_t line, Repeat repeat = Repeat::adds);

  /// Validates a row like `add`, but counts it 0 times. Returns its position, for `count`.
  size_t declare(Fields fields, int64_t line);
  void count(size_t position, int64_t times);

  /// "line 3", or "FILE:3" in another file.
  std::string place(int64_t line) const;

  /// Tells the user of something that was skipped or simplified.
  void note(std::string_view text);

  /// Throws the InputError "SOURCE:LINE: cause".
  [[noreturn]] void reject(int64_t line, std::string_view cause) const;
  /// What `step` gives. An InputError from it rejects the input at this line.
  template <class Step>
  auto at_line(int64_t line, const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      reject(line, error.what());
    }
  }

  const std::deque<Entry>& entries() const { return entries_; }
  std::vector<std::string> notes() const;

 private:
  /// The row's position, and whether it is new.
  std::pair<size_t, bool> insert(const Fields& row, int64_t line);

  std::string source_;
  std::string file_;
  ImportOptions options_;
  std::deque<Entry> entries_;
  std::unordered_map<Digest, size_t, Digest::Hash> index_;
  std::vector<std::string> notes_;
  int64_t added_repeats_ = 0;
};

}  // namespace gemmbench
