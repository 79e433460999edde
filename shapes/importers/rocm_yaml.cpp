#include "shapes/importers/rocm_yaml.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/rocm_bench.h"
#include "shapes/importers/yaml_source.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

constexpr int max_depth = 32;
/// Aliases and ranges let a small file stand for any number of values.
constexpr size_t max_values = 20 * max_rows;

using Rows = std::vector<Fields>;

/// What the anchors of the clients' common file stand for. Files include it, and few users have it.
std::string common_anchor(const std::string& name) {
  static const std::map<std::string, std::pair<const char*, const char*>> precisions = {
      {"half", {"h", "h"}},
      {"hpa_half", {"h", "h"}},
      {"hpa_half_in_single_out", {"h", "s"}},
      {"bf16", {"bf16_r", "bf16_r"}},
      {"hpa_bf16", {"bf16_r", "bf16_r"}},
      {"hpa_bf16_in_single_out", {"bf16_r", "s"}},
      {"single", {"s", "s"}},
      {"double", {"d", "d"}},
      {"single_complex", {"c", "c"}},
      {"double_complex", {"z", "z"}},
      {"int8", {"i8_r", "i32_r"}}};
  static const std::map<std::string, std::string> lists = {
      {"single_double_precisions", "single,double"},
      {"single_double_precisions_complex", "single_complex,double_complex"},
      {"single_double_precisions_complex_real", "single,double,single_complex,double_complex"},
      {"half_single_precisions", "half,single"},
      {"half_single_double_precisions", "half,single,double"}};
  std::vector<std::string> maps;
  for (const std::string& one :
       split(lists.contains(name) ? lists.at(name) : replace_all(name, "_precision", ""), ',')) {
    if (!precisions.contains(one)) {
      return fmt::format("'*{}'", name);
    }
    maps.push_back(fmt::format("{{a_type: {0}, b_type: {0}, c_type: {1}, d_type: {1}}}",
                               precisions.at(one).first, precisions.at(one).second));
  }
  return fmt::format("[{}]", fmt::join(maps, ", "));
}

/// `text` with each alias that it does not define written out, on the same line.
std::string with_common_anchors(const std::string& text) {
  static const RE2 reference(R"([\s\[,:]([&*])([A-Za-z][\w-]*))", RE2::Latin1);
  std::set<std::string> defined;
  std::string result;
  const char* copied = text.data();
  re2::StringPiece rest(text);
  re2::StringPiece sigil;
  for (std::string name; RE2::FindAndConsume(&rest, reference, &sigil, &name);) {
    if (sigil == "&") {
      defined.insert(name);
    } else if (!defined.contains(name)) {
      result.append(copied, sigil.data()).append(common_anchor(name));
      copied = rest.data();
    }
  }
  return result.append(copied, text.data() + text.size());
}

class Expander {
 public:
  /// Every combination that a map stands for. One that is a value adds its own keys.
  Rows of_map(const YAML::Node& map, int depth, Rows rows = {Fields()}) {
    for (const auto& member : map) {
      rows = cross(rows, of_value(member.first.Scalar(), member.second, depth + 1));
    }
    return rows;
  }

  Rows of_value(const std::string& key, const YAML::Node& node, int depth) {
    spend(1);
    if (depth > max_depth) {
      throw InputError(fmt::format("nested more than {} deep", max_depth));
    }
    Rows rows;
    if (node.IsSequence()) {
      for (const YAML::Node& member : node) {
        std::ranges::move(of_value(key, member, depth + 1), std::back_inserter(rows));
      }
    } else if (node.IsMap() && key.ends_with("function")) {
      for (const auto& member : node) {
        std::ranges::move(cross({{{key, member.first.Scalar()}}},
                                of_value("precision", member.second, depth + 1)),
                          std::back_inserter(rows));
      }
    } else {
      rows = node.IsMap() ? of_map(node, depth) : of_scalar(key, node.Scalar());
    }
    return rows;
  }

 private:
  /// FIRST..LAST[..STEP] is a range.
  Rows of_scalar(const std::string& key, const std::string& text) {
    static const RE2 range(R"((\d{1,12})\s*\.\.\s*(\d{1,12})(?:\s*\.\.\s*([1-9]\d{0,11}))?)");
    int64_t first = 0;
    int64_t last = 0;
    std::string step;
    if (!RE2::FullMatch(text, range, &first, &last, &step)) {
      spend(4 + text.size() / 16);
      return {{{key, text}}};
    }
    Rows rows;
    for (; first <= last; first += step.empty() ? 1 : parse_integer(step, "a step")) {
      spend(max_values / max_rows);
      rows.push_back({{key, std::to_string(first)}});
    }
    return rows;
  }

  Rows cross(const Rows& slow, const Rows& fast) {
    Rows rows;
    for (const Fields& outer : slow) {
      for (const Fields& inner : fast) {
        spend(outer.size() + inner.size() + 1);
        rows.push_back(inner);
        rows.back().insert(outer.begin(), outer.end());
      }
    }
    return rows;
  }

  void spend(size_t values) {
    values_ += values;
    if (values_ > max_values) {
      throw InputError(fmt::format("the lists and ranges give more than {} values", max_values));
    }
  }

  size_t values_ = 0;
};

Reading read_call(const Fields& keys) {
  Reading reading;
  Flags flags;
  for (const auto& [key, value] : keys) {
    if (value == "*c_scan_value" && keys.contains("scan")) {
      flags.set(key, keys.at("scan"), rocm_flags(), reading);
    } else if (value.size() > 1 && value.starts_with('*')) {
      throw InputError(fmt::format(
          "{} is not defined; put the included file in its place, or write it out", value));
    } else if (key != "scan") {
      flags.set(key, value, rocm_flags(), reading);
    }
  }
  read_rocm_keys(flags, reading);
  return reading;
}

bool may_be_gemm(const Fields& row) {
  static const RE2 gemm("(?i)gemm(?:_|$)|matmul");
  return std::ranges::any_of(
      row, [](const auto& field) { return RE2::PartialMatch(field.second, gemm); });
}

/// A Reading for each call that a test stands for, or a single empty one if none can be a GEMM.
std::vector<Reading> read_test(const YAML::Node& test, const YAML::Node& defaults,
                               Expander& expander) {
  if (!test.IsMap()) {
    throw InputError("expected the keys of a call");
  }
  const YAML::Node function = test["function"] ? test["function"] : test["rocblas_function"];
  if (function && std::ranges::none_of(expander.of_value("function", function, 0), may_be_gemm)) {
    return {Reading()};
  }
  std::vector<Reading> readings;
  std::ranges::transform(expander.of_map(test, 0, expander.of_map(defaults, 0)),
                         std::back_inserter(readings), read_call);
  return readings;
}

}  // namespace

bool is_rocm_yaml(std::string_view head) {
  static const RE2 key(
      R"((?m)(?:^|\r)(?:Tests:|Definitions:|include: *\S+\.yaml|(?:[ \t]*- | +)(?:rocblas_)?function:))",
      RE2::Latin1);
  return RE2::PartialMatch({head.data(), head.size()}, key);
}

void read_rocm_yaml(Input& input, Catalog& catalog) {
  Tally tally(catalog, "calls");
  Expander expander;
  const YamlSource source(input, catalog);
  try {
    // The clients replace this alias by each value of `scan`.
    const YAML::Node document = YAML::Load(
        with_common_anchors(replace_all(source.text(), "*c_scan_value", "'*c_scan_value'")));
    std::vector<YAML::Node> lists;
    YAML::Node defaults;
    for (const auto& member : document.IsMap() ? document : YAML::Node()) {
      const std::string& key = member.first.Scalar();
      if (key == "Tests") {
        lists.push_back(member.second);
      } else if (key == "Defaults" && member.second.IsMap() &&
                 !source.is_included(member.first.Mark().line)) {
        defaults.reset(member.second);  // Those of the common file are the programs' own.
      }
    }
    for (const YAML::Node& tests : lists.empty() ? std::vector{document} : lists) {
      if (!tests.IsSequence()) {
        catalog.reject(0, "expected a list of calls, alone or under Tests");
      }
      for (const YAML::Node& test : tests) {
        const int64_t line = source.enter(test.Mark().line);
        for (const Reading& reading :
             catalog.at_line(line, [&] { return read_test(test, defaults, expander); })) {
          tally.count(tally.record(reading, line), line);
        }
      }
    }
  } catch (const YAML::DeepRecursion& error) {
    catalog.reject(source.enter(error.mark.line),
                   fmt::format("nested more than {} deep", max_depth));
  } catch (const YAML::Exception& error) {
    catalog.reject(source.enter(error.mark.line), error.msg);
  }
  catalog.enter("");
  tally.finish();
}

}  // namespace gemmbench
