#include "shapes/importers/toml_catalog.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/gemm/convolution_fields.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/toml/parse_toml.h"
#include "harness/toml/toml_field.h"
#include "shapes/model_sets.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

constexpr size_t max_file_bytes = size_t{16} << 20;

/// Rows in the making. Those of a set or of [defaults] are partial.
using Rows = std::vector<Fields>;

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

/// The members of a list, or the one value.
std::vector<TomlField> alternatives(const TomlField& field) {
  if (field.is_list() && field.items().empty()) {
    field.fail("an empty list gives no problem");
  }
  return field.items();
}

Rows values_of(const TomlField& field) {
  Rows rows;
  for (const TomlField& value : alternatives(field)) {
    const std::string text = value.is_flag() ? fmt::format("{}", value.flag()) : value.text();
    rows.push_back(value.located([&] { return checked({{field.key(), text}}); }));
  }
  return rows;
}

/// Refuses two keys of a table that give one column, such as `shape` and `m`.
void claim_columns(const Rows& values, const TomlField& claimant, Fields& given_by) {
  for (const Fields& value : values) {
    for (const auto& field : value) {
      if (const std::string& first = given_by.emplace(field.first, claimant.key()).first->second;
          first != claimant.key()) {
        claimant.fail(fmt::format("{} and {} both give {}", first, claimant.key(), field.first));
      }
    }
  }
}

class Reader {
 public:
  explicit Reader(Catalog& catalog) : catalog_(catalog) { keys_.emplace_back("each"); }

  void read(const TomlField& root) {
    root.allow_only({"description", "defaults", "sets", "gemm"}, "table or top-level key");
    for (const TomlField& set : root["sets"].members()) {
      sets_[set.key()] = read_set(set);
      set_names_.push_back(set.key());
    }
    defaults_ = expand(root["defaults"]);
    for (const TomlField& gemm : alternatives(root["gemm"])) {
      read_gemm(gemm);
    }
  }

 private:
  void read_gemm(const TomlField& table) {
    const Rows rows = cross(expand(table), defaults_, false, table);
    // A product may reach one problem twice, as when it sets a packing on types that have none.
    const Repeat repeat = rows.size() > 1 ? Repeat::ignored : Repeat::adds;
    for (const Fields& row : rows) {
      catalog_.add(row, table.line(), repeat);
    }
  }

  Rows read_set(const TomlField& set) {
    Rows rows;
    for (const TomlField& member : alternatives(set)) {
      std::ranges::move(expand(member), std::back_inserter(rows));
    }
    return rows;
  }

  /// Every combination that a table stands for. A member of a set wins over the table's own keys.
  Rows expand(const TomlField& table) {
    table.allow_only(keys_);
    Rows rows = {Fields()};
    Fields given_by;
    for (const TomlField& field : table.members()) {
      if (field.key() != "each") {
        const Rows values = values_of(field);
        claim_columns(values, field, given_by);
        rows = cross(rows, values, false, field);
        continue;
      }
      for (const TomlField& name : alternatives(field)) {
        rows = cross(rows, set_named(name), true, name);
      }
    }
    return rows;
  }

  const Rows& set_named(const TomlField& field) {
    const std::string name = field.text();
    if (!sets_.contains(name)) {
      std::optional<Rows> rows = find_model_set(name, catalog_.options());
      if (!rows) {
        field.fail(unknown_name("set", name, set_names_));
      }
      sets_[name] = std::move(*rows);
    }
    return sets_.at(name);
  }

  Rows cross(const Rows& slow, const Rows& fast, bool fast_wins, const TomlField& at) {
    spend(slow.size() * fast.size(), at);
    Rows rows;
    for (const Fields& outer : slow) {
      for (const Fields& inner : fast) {
        rows.push_back(fast_wins ? over(outer, inner) : over(inner, outer));
      }
    }
    return rows;
  }

  /// Refuses a product before it is made. The total bounds what a file of many products can cost.
  void spend(size_t rows, const TomlField& at) {
    combinations_ += rows;
    if (rows > max_rows || combinations_ > 20 * max_rows) {
      at.fail(fmt::format("the lists give more than {} problems", max_rows));
    }
  }

  Catalog& catalog_;
  std::vector<std::string> keys_ = row_keys();
  std::map<std::string, Rows> sets_;
  std::vector<std::string> set_names_;
  Rows defaults_;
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

void read_toml_catalog(Input& input, Catalog& catalog) {
  const toml::table document = parse_toml(input.rest(max_file_bytes), input.name());
  Reader(catalog).read({&document, "a catalogue"});
}

std::string toml_catalog_description(std::string_view text) {
  return toml::parse(text)["description"].value_or(std::string());
}

}  // namespace gemmbench
