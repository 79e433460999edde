#include "shapes/importers/toml_catalog.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>

#include "harness/gemm/convolution_fields.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/model_sets.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

constexpr size_t max_file_bytes = size_t{16} << 20;

/// Rows in the making. Those of a set or of [defaults] are partial.
using Rows = std::vector<Fields>;
using Member = std::pair<std::string, const toml::node*>;

int64_t line_of(const toml::node& node) {
  return node.source().begin.line;
}

/// In the order of the file, which decides what varies fastest. toml++ sorts them by key.
std::vector<Member> members_of(const toml::table& table) {
  std::vector<Member> members;
  for (const auto& [key, node] : table) {
    members.emplace_back(key.str(), &node);
  }
  std::ranges::sort(members, [](const Member& left, const Member& right) {
    return left.second->source().begin < right.second->source().begin;
  });
  return members;
}

/// `row`, with the keys of `base` that it lacks.
Fields over(const Fields& base, Fields row) {
  row.insert(base.begin(), base.end());
  return row;
}

/// Spells out one field, and refuses what is wrong with it whatever the others are, so that the
/// message can name its own line.
Fields checked(const Fields& field) {
  Fields spelt = spelt_out(field);
  if (field.contains("types") && spelt.contains("a_type")) {
    // As with --types, B follows A, whatever the defaults say of B.
    spelt.emplace("b_type", spelt.at("a_type"));
  }
  if (spelt.contains("layout") && is_tensor_layout(spelt.at("layout"))) {
    parse_tensor_layouts(spelt.at("layout"));
    return spelt;
  }
  if (describes_convolution(spelt)) {
    return spelt;  // Each part of a geometry depends on the others.
  }
  // The problem around it is empty, which any stride suits, and takes a complex alpha.
  canonical_row(
      over({{"batch", "0"}, {"m", "0"}, {"n", "0"}, {"k", "0"}, {"c_type", "c32"}}, spelt));
  return spelt;
}

class Reader {
 public:
  explicit Reader(Catalog& catalog) : catalog_(catalog) {
    keys_.insert(keys_.end(), workload_shorthands().begin(), workload_shorthands().end());
    keys_.emplace_back("each");
  }

  void read(const toml::table& document) {
    for (const auto& [key, node] : members_of(document)) {
      check_name("table or top-level key", key, {"description", "defaults", "sets", "gemm"}, *node);
    }
    if (const toml::node* sets = document.get("sets"); sets != nullptr) {
      for (const auto& [name, node] : members_of(as_table(*sets, "sets"))) {
        sets_[name] = read_set(name, *node);
        set_names_.push_back(name);
      }
    }
    if (const toml::node* defaults = document.get("defaults"); defaults != nullptr) {
      defaults_ = expand(as_table(*defaults, "defaults"));
    }
    if (const toml::node* gemms = document.get("gemm"); gemms != nullptr) {
      for (const toml::node* gemm : alternatives(*gemms)) {
        read_gemm(as_table(*gemm, "gemm"));
      }
    }
  }

 private:
  void read_gemm(const toml::table& table) {
    const Rows rows = cross(expand(table), defaults_, false, table);
    // A product may reach one problem twice, as when it sets a packing on types that have none.
    const Repeat repeat = rows.size() > 1 ? Repeat::ignored : Repeat::adds;
    for (const Fields& row : rows) {
      catalog_.add(row, line_of(table), repeat);
    }
  }

  Rows read_set(const std::string& name, const toml::node& node) {
    Rows rows;
    for (const toml::node* member : alternatives(node)) {
      const Rows more = expand(as_table(*member, "a member of " + name));
      rows.insert(rows.end(), more.begin(), more.end());
    }
    return rows;
  }

  /// Every combination that a table stands for. A member of a set wins over the table's own keys.
  Rows expand(const toml::table& table) {
    Rows rows = {Fields()};
    std::map<std::string, std::string> given_by;
    for (const auto& [key, node] : members_of(table)) {
      check_name("key", key, keys_, *node);
      if (key != "each") {
        const Rows values = values_of(key, *node);
        claim_columns(values, key, given_by, *node);
        rows = cross(rows, values, false, *node);
        continue;
      }
      for (const toml::node* name : alternatives(*node)) {
        rows = cross(rows, set_named(text_of(key, *name), *name), true, *name);
      }
    }
    return rows;
  }

  const Rows& set_named(const std::string& name, const toml::node& at) {
    if (!sets_.contains(name)) {
      if (std::optional<Rows> rows = find_model_set(name, catalog_.options())) {
        sets_[name] = std::move(*rows);
      } else {
        catalog_.reject(line_of(at), unknown_name("set", name, set_names_));
      }
    }
    return sets_.at(name);
  }

  /// Refuses two keys of a table that give one column, such as `shape` and `m`.
  void claim_columns(const Rows& values, const std::string& key,
                     std::map<std::string, std::string>& given_by, const toml::node& at) const {
    for (const Fields& value : values) {
      for (const auto& field : value) {
        if (const std::string& first = given_by.emplace(field.first, key).first->second;
            first != key) {
          catalog_.reject(line_of(at),
                          fmt::format("{} and {} both give {}", first, key, field.first));
        }
      }
    }
  }

  Rows cross(const Rows& slow, const Rows& fast, bool fast_wins, const toml::node& at) {
    spend(slow.size() * fast.size(), at);
    Rows rows;
    for (const Fields& outer : slow) {
      for (const Fields& inner : fast) {
        rows.push_back(fast_wins ? over(outer, inner) : over(inner, outer));
      }
    }
    return rows;
  }

  Rows values_of(const std::string& key, const toml::node& node) const {
    Rows rows;
    for (const toml::node* value : alternatives(node)) {
      const Fields field = {{key, text_of(key, *value)}};
      try {
        rows.push_back(checked(field));
      } catch (const InputError& error) {
        catalog_.reject(line_of(*value), error.what());
      }
    }
    return rows;
  }

  std::string text_of(std::string_view key, const toml::node& node) const {
    if (node.is_string()) {
      return node.as_string()->get();
    }
    if (node.is_integer()) {
      return std::to_string(node.as_integer()->get());
    }
    if (node.is_floating_point()) {
      return fmt::format("{}", node.as_floating_point()->get());
    }
    if (node.is_boolean()) {
      return fmt::format("{}", node.as_boolean()->get());
    }
    catalog_.reject(
        line_of(node),
        fmt::format("{} must be text, a number, true or false, or a list of those", key));
  }

  /// The members of a list, or the one value.
  std::vector<const toml::node*> alternatives(const toml::node& node) const {
    if (!node.is_array()) {
      return {&node};
    }
    std::vector<const toml::node*> nodes;
    for (const toml::node& member : *node.as_array()) {
      nodes.push_back(&member);
    }
    if (nodes.empty()) {
      catalog_.reject(line_of(node), "an empty list gives no problem");
    }
    return nodes;
  }

  const toml::table& as_table(const toml::node& node, std::string_view what) const {
    if (!node.is_table()) {
      catalog_.reject(line_of(node), fmt::format("{} must be a table of keys and values", what));
    }
    return *node.as_table();
  }

  void check_name(std::string_view what, const std::string& name,
                  const std::vector<std::string>& known, const toml::node& at) const {
    if (std::ranges::find(known, name) == known.end()) {
      catalog_.reject(line_of(at), unknown_name(what, name, known));
    }
  }

  /// Refuses a product before it is made. The total bounds what a file of many products can cost.
  void spend(size_t rows, const toml::node& at) {
    combinations_ += rows;
    if (rows > max_rows || combinations_ > 20 * max_rows) {
      catalog_.reject(line_of(at), fmt::format("the lists give more than {} problems", max_rows));
    }
  }

  Catalog& catalog_;
  std::vector<std::string> keys_ = workload_columns();
  std::map<std::string, Rows> sets_;
  std::vector<std::string> set_names_;
  Rows defaults_ = {Fields()};
  size_t combinations_ = 0;
};

}  // namespace

bool is_toml_catalog(std::string_view head) {
  // The first line that is not a comment opens a table or sets a key; "sep=;" is Excel's.
  static const RE2 first_line(
      R"((?:\s*#[^\n]*\n)*\s*(?:\[\[?[\w ."'-]+\]|[\w."'-]+[ \t\x80-\xff]*=[ \t\x80-\xff]*[\w"'\[{]))",
      RE2::Latin1);
  re2::StringPiece text(head.data(), head.size());
  return RE2::Consume(&text, first_line);
}

bool has_deep_toml_key(const std::string& text) {
  // toml++ limits the nesting of values, but recurses without limit on that of dotted keys.
  static const RE2 deep_key(R"((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32})",
                            RE2::Latin1);
  return RE2::PartialMatch(text, deep_key);
}

void read_toml_catalog(Input& input, Catalog& catalog) {
  const std::string text = input.rest(max_file_bytes);
  if (has_deep_toml_key(text)) {
    catalog.reject(0, "a key is nested more than 32 deep");
  }
  try {
    Reader(catalog).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    catalog.reject(error.source().begin.line, error.description());
  }
}

std::string toml_catalog_description(std::string_view text) {
  return toml::parse(text)["description"].value_or(std::string());
}

}  // namespace gemmbench
