# Tests of the built program, as a user runs it. Each test_*.py is one CTest test in each tier.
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
