gemmbench_library(
  expect
  SOURCES known_failure.cpp known_failure_file.cpp known_failures.cpp
  LINK gemmbench_kernels gemmbench_shapes gemmbench_toml)
