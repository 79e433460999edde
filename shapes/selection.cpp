#include "shapes/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/embedded_catalogs.h"
#include "shapes/importers/model_config.h"
#include "shapes/importers/toml_catalog.h"
#include "shapes/loader.h"
#include "shapes/overrides.h"
#include "shapes/row.h"
#include "shapes/row_filter.h"

namespace gemmbench {
namespace {

std::string model_of(const Fields& row) {
  return row.contains("model") ? row.at("model") : "";
}

/// Gathers the rows of every source: binds D, filters, and keeps one of each.
class Selector {
 public:
  explicit Selector(const Selection& selection)
      : selection_(selection), overrides_(selection), filter_(selection.filter) {
    for (const int64_t tokens : selection.tokens) {
      if (tokens < 1) {
        throw InputError(fmt::format("--tokens must be at least 1, not {}", tokens));
      }
      if (std::ranges::count(tokens_, tokens) == 0) {
        tokens_.push_back(tokens);
      }
    }
  }

  void add_catalog(const std::string& name) {
    const Catalog catalog = load_catalog(
        name, {.context = selection_.context > 0 ? selection_.context : ImportOptions().context});
    std::ranges::copy(catalog.notes(), std::back_inserter(selected_.notes));
    for (const Catalog::Entry& entry : catalog.entries()) {
      const Fields row = entry.row();
      // Where --tokens replaces the values that a row lists, those rows are one, not several.
      const std::string model = model_of(row);
      const bool rebound = is_dynamic(row) && row.contains("tokens") && !tokens_.empty();
      const std::string step = model.empty() || rebound ? "" : fmt::format("{}\n{}", name, model);
      catalog.at_line(entry.line(), [&] { add(overrides_.replace_in(row), step); });
    }
  }

  void add_argument(std::string_view option, const std::string& text,
                    Fields (*parse)(std::string_view)) {
    try {
      add(canonical_row(overrides_.fill_in(parse(text))), "");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", option, shell_quote(text), error.what()));
    }
  }

  Selected finish() && {
    if (selected_.rows.empty()) {
      throw InputError(offered_ == 0 ? "no problem is selected: give --catalog, --shape or --case"
                                     : fmt::format("--filter {} matches none of the {} problems",
                                                   shell_quote(selection_.filter), offered_));
    }
    if (selection_.context > 0 && !any_attention_) {
      note("--context has no effect: no catalogue is a model");
    }
    if (selection_.top > 0) {
      keep_top();
    }
    // The time of some of a model's rows must not pass for that of its step.
    for (PackedRow& packed : selected_.rows) {
      Fields row = packed.fields();
      if (const std::string model = model_of(row); !model.empty() && cut_models_.contains(model)) {
        row["model"] = model + " (part)";
        packed = PackedRow(row);
      }
    }
    if (repeats_ > 0) {
      note(fmt::format("{} row(s) are the same as an earlier one, and run once", repeats_));
    }
    if (overrides_.rows_made_dense() > 0) {
      note(fmt::format("--layout replaced the strides of {} row(s) with dense ones",
                       overrides_.rows_made_dense()));
    }
    if (!tokens_.empty() && !any_dynamic_) {
      note("--tokens has no effect: no size is D");
    }
    return std::move(selected_);
  }

 private:
  struct Kept {
    size_t index;
    std::string step;
  };

  /// `step` is equal for the rows of one model in one catalogue, and empty outside a model.
  void add(const Fields& row, const std::string& step) {
    ++offered_;
    any_attention_ = any_attention_ || row.at("name").ends_with("attention_scores");
    const bool dynamic = is_dynamic(row);
    any_dynamic_ = any_dynamic_ || dynamic;
    const std::vector<Fields> bound = dynamic ? bind(row) : std::vector{row};
    const bool matches = filter_.matches(row);
    const auto matches_bound = [&](const Fields& one) { return matches || filter_.matches(one); };
    if (!std::ranges::all_of(bound, matches_bound)) {
      cut_models_.insert(model_of(row));
    } else if (tokens_.empty() && !row.contains("tokens")) {
      keep(row, step);
      return;
    }
    for (const Fields& one : bound) {
      if (matches_bound(one)) {
        keep(one, step);
      }
    }
  }

  /// The row at each value that its D will take, which also shows that each is valid.
  std::vector<Fields> bind(const Fields& row) const {
    std::vector<int64_t> values = tokens_;
    if (values.empty() && row.contains("tokens")) {
      values = {parse_integer(row.at("tokens"), "tokens")};
    } else if (values.empty()) {
      values.assign(default_tokens.begin(), default_tokens.end());
    }
    std::vector<Fields> rows;
    rows.reserve(values.size());
    for (const int64_t tokens : values) {
      rows.push_back(to_fields(bind_row(row, tokens)));
    }
    return rows;
  }

  void keep(const Fields& row, const std::string& step) {
    const auto [kept, is_new] =
        kept_.try_emplace(Digest(row_identity(row)), Kept{selected_.rows.size(), step});
    if (is_new) {
      selected_.rows.emplace_back(row);
    } else {
      ++repeats_;
      // Two rows of one step that the options made equal are still both run by that step.
      if (!step.empty() && step == kept->second.step) {
        PackedRow& packed = selected_.rows[kept->second.index];
        Fields first = packed.fields();
        add_count(first, row);
        packed = PackedRow(first);
      }
    }
    if (selected_.rows.size() > max_rows) {
      throw InputError(fmt::format("more than {} problems are selected", max_rows));
    }
  }

  /// Work is operations times count, at every value that D will take.
  void keep_top() {
    std::vector<std::pair<double, PackedRow>> ranked;
    double total = 0;
    for (PackedRow& row : selected_.rows) {
      double work = 0;
      for (const Workload& workload : bind_workloads({row})) {
        work += flops(workload.problem) * static_cast<double>(workload.count);
      }
      total += work;
      ranked.emplace_back(work, std::move(row));
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, PackedRow>::first);
    selected_.rows.clear();
    double kept = 0;
    for (auto& [work, row] : ranked) {
      if (std::ssize(selected_.rows) < selection_.top) {
        kept += work;
        selected_.rows.push_back(std::move(row));
      } else {
        cut_models_.insert(model_of(row.fields()));
      }
    }
    note(fmt::format("--top keeps {} of {} problems, with {:.1f}% of the work",
                     selected_.rows.size(), ranked.size(), total > 0 ? 100 * kept / total : 100));
  }

  void note(std::string text) { selected_.notes.push_back(std::move(text)); }

  const Selection& selection_;
  Overrides overrides_;
  RowFilter filter_;
  std::vector<int64_t> tokens_;

  Selected selected_;
  std::unordered_map<Digest, Kept, Digest::Hash> kept_;
  std::set<std::string> cut_models_;
  int64_t offered_ = 0;
  int64_t repeats_ = 0;
  bool any_dynamic_ = false;
  bool any_attention_ = false;
};

}  // namespace

Selected select_rows(const Selection& selection) {
  Selector selector(selection);
  std::set<std::string> loaded;
  for (const std::string& name : selection.catalogs) {
    if (loaded.insert(name).second) {
      selector.add_catalog(name);
    }
  }
  for (const std::string& shape : selection.shapes) {
    selector.add_argument("--shape", shape, [](std::string_view text) {
      return Fields{{"shape", std::string(text)}};
    });
  }
  for (const std::string& text : selection.cases) {
    selector.add_argument("--case", text, parse_case);
  }
  return std::move(selector).finish();
}

std::vector<Workload> bind_workloads(const std::vector<PackedRow>& rows) {
  std::vector<Workload> workloads;
  for (const PackedRow& packed : rows) {
    const Fields row = packed.fields();
    if (!is_dynamic(row) || row.contains("tokens")) {
      workloads.push_back(parse_workload(row));
      continue;
    }
    for (const int64_t tokens : default_tokens) {
      workloads.push_back(bind_row(row, tokens));
    }
  }
  return workloads;
}

std::vector<std::pair<std::string, std::string>> builtin_catalogs() {
  std::vector<std::pair<std::string, std::string>> catalogs;
  for (const EmbeddedCatalog& catalog : embedded_catalogs()) {
    catalogs.emplace_back(catalog.name, is_model_config(catalog.text)
                                            ? model_description(catalog.text)
                                            : toml_catalog_description(catalog.text));
  }
  return catalogs;
}

}  // namespace gemmbench
