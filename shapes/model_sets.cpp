#include "shapes/model_sets.h"

#include <algorithm>

#include "harness/gemm/text.h"
#include "shapes/embedded_catalogs.h"
#include "shapes/importers/model_config.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

std::string_view part_of(const Fields& row) {
  const std::string& name = row.at("name");
  if (name == "lm_head") {
    return "lm_head";
  }
  return name.ends_with("_proj") ? "projections" : "attention";
}

}  // namespace

std::optional<std::vector<Fields>> find_model_set(std::string_view name,
                                                  const ImportOptions& options) {
  const std::vector<std::string> parts = split(name, '.');
  const auto catalogs = embedded_catalogs();
  const auto model = std::ranges::find(catalogs, parts[0], &EmbeddedCatalog::name);
  if (parts.size() != 2 || model == catalogs.end() || !is_model_config(model->text)) {
    return std::nullopt;
  }
  std::vector<Fields> rows;
  for (Fields& row : transformer_rows(parse_model_config(model->text), options.context)) {
    if (part_of(row) != parts[1]) {
      continue;
    }
    row.erase("types");
    row["name"] = replace_all(row["name"], "_proj", "");
    if (parts[1] == "projections" && !rows.empty() && rows.back()["shape"] == row["shape"]) {
      rows.back()["name"] += "_" + row["name"];
      add_count(rows.back(), row);
    } else {
      rows.push_back(row);
    }
  }
  std::ranges::transform(rows, rows.begin(), spelt_out);
  return rows.empty() ? std::nullopt : std::optional(rows);
}

}  // namespace gemmbench
