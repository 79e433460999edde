find_package(GTest REQUIRED)

set(GEMMBENCH_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared
    CACHE PATH "Reference data for the tests; those that need it skip where it is absent")

gemmbench_library(testing SOURCES testing/environment.cpp LINK GTest::gtest_main GTest::gmock)
set_source_files_properties(
  testing/environment.cpp
  PROPERTIES COMPILE_DEFINITIONS
             "SHARED_DIR=\"${GEMMBENCH_SHARED_DIR}\";SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

# Test code is not optimised: that would triple the time to build it.
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_compile_options(-O0)
endif()
# Programs would get -fPIE, and could not share the header that a library has precompiled.
add_compile_options(-fPIC)
add_library(gemmbench_test_base STATIC ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(gemmbench_test_base PUBLIC gemmbench_testing)
target_precompile_headers(gemmbench_test_base PRIVATE ${GEMMBENCH_STANDARD_HEADERS} <gmock/gmock.h>)

# gemmbench_test(NAME SOURCES file... [LINK target...]) makes the GoogleTest program NAME_test.
# Suites whose names end in "Full" belong to the slow tier.
function(gemmbench_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE gemmbench_test_base ${arg_LINK})
  target_precompile_headers(${name}_test REUSE_FROM gemmbench_test_base)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. TEST_FILTER "-*Full.*"
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. TEST_FILTER "*Full.*"
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS full)
endfunction()
include(GoogleTest)

find_program(pytest_python python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin NO_CACHE REQUIRED)

function(add_pytest name file marks label)
  add_test(NAME ${name} COMMAND ${pytest_python} -B -m pytest -q -m ${marks} ${file})
  set(environment GEMMBENCH_BUILD_DIR=${PROJECT_BINARY_DIR}
                  GEMMBENCH_SHARED_DIR=${GEMMBENCH_SHARED_DIR})
  # 5 is pytest's status for a file with no test in this tier.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${label}"
                                          SKIP_RETURN_CODE 5)
endfunction()

# Every folder of tests, except those of backends that are not built.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     */CMakeLists.txt harness/*/CMakeLists.txt backends/*/CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(name IN LISTS GEMMBENCH_BACKENDS)
  if(NOT TARGET gemmbench_backend_${name})
    list(REMOVE_ITEM folders backends/${name})
  endif()
endforeach()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
