#include "shapes/loader.h"

#include <fmt/format.h>

#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/embedded_catalogs.h"
#include "shapes/importers/benchdnn.h"
#include "shapes/importers/csv_catalog.h"
#include "shapes/importers/line_log.h"
#include "shapes/importers/mlir.h"
#include "shapes/importers/model_config.h"
#include "shapes/importers/rocm_yaml.h"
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

    {"MLIR", is_mlir, read_mlir},
    {"the YAML of rocblas-bench or hipblaslt-bench", is_rocm_yaml, read_rocm_yaml},
    {"a log or a list of commands of rocBLAS, hipBLASLt, TunableOp or oneDNN", is_line_log,
     read_line_log},
    {"a model's config.json", is_model_config, read_model_config},
    {"benchdnn's matmul and ip problems", is_benchdnn_list, read_benchdnn_list},
    {"TOML with [[gemm]] tables", is_toml_catalog, read_toml_catalog},
    {"CSV whose header has m, n and k, or shape", is_csv_catalog, read_csv_catalog},
});

Catalog with_rows(Catalog catalog) {
  if (catalog.entries().empty()) {
    std::vector<std::string> causes = catalog.notes();
    causes.insert(causes.begin(), "there is no GEMM in it");
    catalog.reject(0, fmt::format("{}", fmt::join(causes, "\n")));
  }
  return catalog;
}

Catalog read_folder(const std::filesystem::path& folder, const ImportOptions& options) {
  if (std::error_code ignored; std::filesystem::exists(folder / "config.json", ignored)) {
    Input input(folder / "config.json");
    return read_catalog(input, options);
  }
  Catalog catalog(folder.string(), options);
  const std::vector<std::filesystem::path> files = mlir_files(folder);
  if (files.empty()) {
    catalog.reject(0, "the folder has neither a config.json nor .mlir files");
  }
  read_mlir_files(files, catalog);
  return with_rows(std::move(catalog));
}

}  // namespace

Catalog read_catalog(Input& input, const ImportOptions& options) {
  Catalog catalog(input.name(), options);
  std::vector<std::string_view> expected;
  for (const Importer& importer : importers) {
    if (importer.recognises(input.head())) {
      importer.read(input, catalog);
      return with_rows(std::move(catalog));
    }
    expected.push_back(importer.description);
  }
  // A program may print any amount before its first GEMM.
  read_line_log(input, catalog);
  if (catalog.entries().empty()) {
    catalog.reject(0, trim(input.head()).empty() ? "it is empty"
                                                 : fmt::format("not a catalogue; expected {}",
                                                               fmt::join(expected, "; or ")));
  }
  return catalog;
}

Catalog load_catalog(const std::string& name, const ImportOptions& options) {
  std::vector<std::string> known;
  std::error_code ignored;
  for (const EmbeddedCatalog& embedded : embedded_catalogs()) {
    if (embedded.name == to_lower(name)) {
      Input input(name, embedded.text);
      Catalog catalog = read_catalog(input, options);
      if (std::filesystem::exists(name, ignored)) {
        catalog.note(fmt::format("this is the built-in catalogue; yours is ./{}", name));
      }
      return catalog;
    }
    known.emplace_back(embedded.name);
  }
  if (name != "-" && std::filesystem::is_directory(name, ignored)) {
    return read_folder(name, options);
  }
  const bool is_path = name == "-" || name.find_first_of("./") != std::string::npos;
  if (!is_path && !std::filesystem::exists(name, ignored)) {
    throw InputError(unknown_name("catalogue or file", name, known));
  }
  Input input{std::filesystem::path(name)};
  return read_catalog(input, options);
}

}  // namespace gemmbench
