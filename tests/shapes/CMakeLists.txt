gemmbench_test(
  shapes
  SOURCES builtin_catalogs_test.cpp csv_catalog_test.cpp mutation_test.cpp
          selection_test.cpp toml_catalog_test.cpp
  LINK gemmbench_shapes gemmbench_reports)

# libFuzzer brings its own main, and only clang has it. Other builds compile the file alone.
add_library(shapes_fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(shapes_fuzz_entry PUBLIC gemmbench_base)
if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  add_executable(shapes_fuzzer)
  target_link_libraries(shapes_fuzzer PRIVATE shapes_fuzz_entry gemmbench_shapes -fsanitize=fuzzer)
endif()
