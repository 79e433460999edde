# Tests of the built program, as a user runs it. Each test_*.py is one CTest test in each tier.
find_program(pytest_python python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin NO_CACHE REQUIRED)

function(add_pytest name file marks label)
  add_test(NAME ${name} COMMAND ${pytest_python} -B -m pytest -q -m ${marks} ${file})
  set(environment GEMMBENCH_BUILD_DIR=${PROJECT_BINARY_DIR}
                  GEMMBENCH_SHARED_DIR=${GEMMBENCH_SHARED_DIR})
  # 5 is pytest's status for a file with no test in this tier.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${label}"
                                          SKIP_RETURN_CODE 5)
endfunction()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "cli.\\1" name ${file})
  add_pytest(${name} ${file} "not full" "")
  add_pytest(${name}.full ${file} full full)
endforeach()

add_library(misbehaving_module MODULE misbehaving_module.c)
target_include_directories(misbehaving_module PRIVATE ${PROJECT_SOURCE_DIR}/backends/api)
set_target_properties(misbehaving_module PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                                                    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The example is built here too, so that it is held to the tree's warnings and linter.
add_library(example_plugin OBJECT ${PROJECT_SOURCE_DIR}/examples/plugin/naive.c)
target_include_directories(example_plugin PRIVATE ${PROJECT_SOURCE_DIR}/backends/api)
