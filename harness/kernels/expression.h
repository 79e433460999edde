#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mu {
class Parser;
}

namespace gemmbench {

/// The variables of one recipe. The evaluator knows only numbers, so each distinct text stands for
/// a number of its own, far above any size.
class Scope {
 public:
  void set(const std::string& name, double value) { values_[name] = value; }
  void set_text(const std::string& name, const std::string& text) { set(name, number_for(text)); }
  bool has(const std::string& name) const { return values_.contains(name); }

  /// Where a variable's value lives, for good. Throws an InputError if there is no such variable.
  double* bind(const std::string& name);
  /// Whether any expression reads the variable.
  bool is_read(const std::string& name) const { return read_.contains(name); }

  double number_for(const std::string& text);
  /// The text that a value stands for, or else its digits.
  std::string text_of(double value) const;

 private:
  std::map<std::string, double> values_;
  std::set<std::string> read_;
  std::vector<std::string> texts_;
};

/// Arithmetic, comparisons and logic as in C, but `/` does not round; 'text' in quotes; and ceil,
/// floor, round_up, min, max, abs, sqrt, log2 and one_of. Every error starts with `where`.
class Expression {
 public:
  Expression(const std::string& source, Scope& scope, std::string where);

  double number() const;
  int64_t integer() const;
  bool holds() const { return number() != 0; }
  std::string text() const { return scope_->text_of(number()); }

  const std::string& source() const { return source_; }
  const std::string& where() const { return where_; }

 private:
  std::string source_;
  std::string where_;
  const Scope* scope_;
  std::shared_ptr<mu::Parser> parser_;
};

/// Text with expressions in braces; "{{" and "}}" are braces themselves. "{binary}", "{work_dir}"
/// and "{backend.NAME}" stay as they are, for the compile step or the backend to fill in.
class Template {
 public:
  Template() = default;
  Template(std::string_view source, Scope& scope, const std::string& where);

  std::string text() const;

 private:
  struct Piece {
    std::string literal;
    std::optional<Expression> value;
  };
  std::vector<Piece> pieces_;
};

}  // namespace gemmbench
