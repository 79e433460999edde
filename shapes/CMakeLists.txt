find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)

# Each file in catalogs/ becomes a built-in catalogue of the same name.
file(GLOB catalogs CONFIGURE_DEPENDS catalogs/*.toml catalogs/models/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogs})
set(entries "")
foreach(catalog IN LISTS catalogs)
  cmake_path(GET catalog STEM LAST_ONLY name)
  file(READ ${catalog} text)
  string(APPEND entries "    {\"${name}\", R\"text(${text})text\"},\n")
endforeach()
configure_file(embedded_catalogs.cpp.in embedded_catalogs.cpp @ONLY)

gemmbench_library(
  shapes
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalogs.cpp
          catalog.cpp
          importers/benchdnn.cpp
          importers/config_section.cpp
          importers/contraction.cpp
          importers/csv_catalog.cpp
          importers/csv_header.cpp
          importers/csv_splitter.cpp
          importers/flags.cpp
          importers/linalg_op.cpp
          importers/line_log.cpp
          importers/logged_gemm.cpp
          importers/miopen_driver.cpp
          importers/mlir.cpp
          importers/mlir_body.cpp
          importers/mlir_lexer.cpp
          importers/model_config.cpp
          importers/onednn_inner_product.cpp
          importers/onednn_matmul.cpp
          importers/onednn_verbose.cpp
          importers/quantisation.cpp
          importers/quantisation_config.cpp
          importers/rocm_bench.cpp
          importers/rocm_yaml.cpp
          importers/tally.cpp
          importers/toml_catalog.cpp
          importers/transformer.cpp
          importers/tunable_op.cpp
          importers/yaml_source.cpp
          input.cpp
          loader.cpp
          model_sets.cpp
          overrides.cpp
          row.cpp
          row_filter.cpp
          selection.cpp
  LINK gemmbench_gemm PkgConfig::RE2 gemmbench_toml PkgConfig::XXHASH PkgConfig::YAML
       ${CSV_LIBRARY})
