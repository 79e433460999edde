gemmbench_test(
  shapes
  SOURCES builtin_catalogs_test.cpp csv_catalog_test.cpp mutation_test.cpp
          selection_test.cpp toml_catalog_test.cpp
  LINK gemmbench_shapes gemmbench_reports)
