find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

# Each file in catalogs/ becomes a built-in catalogue of the same name.
file(GLOB catalogs CONFIGURE_DEPENDS catalogs/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogs})
set(entries "")
foreach(catalog IN LISTS catalogs)
  cmake_path(GET catalog STEM LAST_ONLY name)
  file(READ ${catalog} text)
  string(APPEND entries "    {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
configure_file(embedded_catalogs.cpp.in embedded_catalogs.cpp @ONLY)

gemmbench_library(
  shapes
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalogs.cpp
          catalog.cpp
          importers/csv_catalog.cpp
          importers/csv_header.cpp
          importers/csv_splitter.cpp
          importers/toml_catalog.cpp
          input.cpp
          loader.cpp
          overrides.cpp
          row.cpp
          row_filter.cpp
          selection.cpp
  LINK gemmbench_gemm PkgConfig::RE2 PkgConfig::TOML ${CSV_LIBRARY})
