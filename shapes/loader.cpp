#include "shapes/loader.h"

#include <fmt/format.h>

#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/embedded_catalogs.h"
#include "shapes/importers/csv_catalog.h"
#include "shapes/importers/toml_catalog.h"

namespace gemmbench {
namespace {

struct Importer {
  std::string_view description;
  bool (*recognises)(std::string_view head);
  void (*read)(Input& input, Catalog& catalog);
};

/// The first that recognises an input reads it, so the less choosy ones come last.
constexpr auto importers = std::to_array<Importer>({
    {"TOML with [[gemm]] tables", is_toml_catalog, read_toml_catalog},
    {"CSV whose header has m, n and k, or shape", is_csv_catalog, read_csv_catalog},
});

}  // namespace

Catalog read_catalog(Input& input) {
  Catalog catalog(input.name());
  std::vector<std::string_view> expected;
  for (const Importer& importer : importers) {
    if (importer.recognises(input.head())) {
      importer.read(input, catalog);
      if (catalog.entries().empty()) {
        catalog.reject(0, "there is no GEMM in it");
      }
      return catalog;
    }
    expected.push_back(importer.description);
  }
  catalog.reject(0, trim(input.head()).empty() ? "it is empty"
                                               : fmt::format("not a catalogue; expected {}",
                                                             fmt::join(expected, "; or ")));
}

Catalog load_catalog(const std::string& name) {
  std::vector<std::string> known;
  for (const EmbeddedCatalog& embedded : embedded_catalogs()) {
    if (embedded.name == to_lower(name)) {
      Input input(name, embedded.text);
      return read_catalog(input);
    }
    known.emplace_back(embedded.name);
  }
  std::error_code ignored;
  const bool is_path = name == "-" || name.find_first_of("./") != std::string::npos;
  if (!is_path && !std::filesystem::exists(name, ignored)) {
    throw InputError(unknown_name("catalogue or file", name, known));
  }
  Input input{std::filesystem::path(name)};
  return read_catalog(input);
}

}  // namespace gemmbench
