cmake_minimum_required(VERSION 3.25)
project(
  gemmbench
  VERSION 0.1.0
  DESCRIPTION "GEMM benchmark and correctness harness"
  LANGUAGES C CXX)

option(GEMMBENCH_TESTS "Build the tests" ON)
option(GEMMBENCH_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/targets.cmake)
include(cmake/backends.cmake)

add_subdirectory(harness/gemm)
add_subdirectory(harness/toml)
add_subdirectory(backends/api)
add_subdirectory(backends/support)
add_subdirectory(harness/check)
add_subdirectory(harness/kernels)
add_subdirectory(harness/run)
add_subdirectory(harness/selftest)
add_subdirectory(shapes)
add_subdirectory(harness/expect)
add_subdirectory(harness/sweep)
add_subdirectory(reports)
add_subdirectory(dashboards)
add_subdirectory(harness/cli)
gemmbench_add_backends()
include(cmake/bundles.cmake)
add_subdirectory(packaging)

if(GEMMBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
