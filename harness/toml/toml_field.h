#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

/// A value in a TOML file that may be absent, and that knows its line. What is absent reads as
/// empty.
class TomlField {
 public:
  TomlField(const toml::node* node, std::string key) : node_(node), key_(std::move(key)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const std::string& key() const { return key_; }
  bool is_table() const { return node_ != nullptr && node_->is_table(); }
  bool is_text() const { return node_ != nullptr && node_->is_string(); }
  bool is_flag() const { return node_ != nullptr && node_->is_boolean(); }
  bool is_list() const { return node_ != nullptr && node_->is_array(); }

  int64_t line() const { return node_->source().begin.line; }
  std::string where() const { return fmt::format("{}:{}", *node_->source().path, line()); }
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", where(), cause));
  }

  /// What `step` gives. An InputError from it gets this file and line.
  template <class Step>
  auto located(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  /// Text, or a number or a boolean as text.
  std::string text() const {
    if (node_ == nullptr || node_->is_string()) {
      return node_ == nullptr ? "" : node_->as_string()->get();
    }
    if (node_->is_boolean()) {
      return node_->as_boolean()->get() ? "1" : "0";
    }
    if (node_->is_integer()) {
      return std::to_string(node_->as_integer()->get());
    }
    if (!node_->is_floating_point()) {
      fail(fmt::format("{} must be text or a number", key_));
    }
    return fmt::format("{}", node_->as_floating_point()->get());
  }

  bool flag() const {
    if (node_ != nullptr && !node_->is_boolean()) {
      fail(fmt::format("{} must be true or false", key_));
    }
    return text() == "1";
  }

  /// The items of an array; any other value is a list of one.
  std::vector<TomlField> items() const {
    if (!is_list()) {
      return {node_ != nullptr ? 1U : 0U, *this};
    }
    std::vector<TomlField> fields;
    for (const toml::node& item : *node_->as_array()) {
      fields.emplace_back(&item, key_);
    }
    return fields;
  }

  /// The members of a table, in the file's order.
  std::vector<TomlField> members() const {
    std::vector<TomlField> fields;
    if (node_ != nullptr && !is_table()) {
      fail(fmt::format("{} must be a table", key_));
    }
    if (node_ != nullptr) {
      for (const auto& [name, member] : *node_->as_table()) {
        fields.emplace_back(&member, std::string(name.str()));
      }
    }
    std::ranges::sort(fields, [](const TomlField& x, const TomlField& y) {
      return x.node_->source().begin < y.node_->source().begin;
    });
    return fields;
  }

  void allow_only(const std::vector<std::string>& keys, std::string_view what = "key") const {
    for (const TomlField& member : members()) {
      if (std::ranges::count(keys, member.key()) == 0) {
        member.fail(unknown_name(what, member.key(), keys));
      }
    }
  }

  TomlField operator[](const std::string& key) const {
    return {is_table() ? node_->as_table()->get(key) : nullptr, key};
  }

  TomlField required(const std::string& key) const {
    if (!(*this)[key]) {
      fail(fmt::format("{} needs the key '{}'", key_, key));
    }
    return (*this)[key];
  }

 private:
  const toml::node* node_;
  std::string key_;
};

}  // namespace gemmbench
