# One switch and one status line for each backend.

set(GEMMBENCH_BACKENDS cpu aie rocm xe cuda command)

# The program and every backend that is built: all that `./dev run` needs.
add_custom_target(product)

# A backend's CMakeLists.txt calls this when a part that it needs is absent. It does not return.
macro(gemmbench_backend_missing what)
  set(missing "${what}" PARENT_SCOPE)
  return()
endmacro()

# gemmbench_backend(NAME [FOLDER folder] SOURCES file... [LINK target...]) makes the module
# lib/gemmbench/[folder/]NAME.so.
function(gemmbench_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER "SOURCES;LINK")
  set(target gemmbench_backend_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  gemmbench_use_base(${target})
  target_link_libraries(${target} PRIVATE gemmbench_api ${arg_LINK})
  set_target_properties(
    ${target}
    PROPERTIES PREFIX ""
               DEFINE_SYMBOL ""
               OUTPUT_NAME ${name}
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR}/${arg_FOLDER})
  install(TARGETS ${target} LIBRARY DESTINATION ${GEMMBENCH_MODULE_DIR}/${arg_FOLDER})
  add_dependencies(product ${target})
endfunction()

function(gemmbench_add_backends)
  foreach(name IN LISTS GEMMBENCH_BACKENDS)
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/backends/${name}/CMakeLists.txt)
      continue()
    endif()
    string(TOUPPER GEMMBENCH_BACKEND_${name} switch)
    set(${switch} AUTO CACHE STRING "Build the ${name} backend: AUTO, ON or OFF")
    set_property(CACHE ${switch} PROPERTY STRINGS AUTO ON OFF)
    if(NOT ${switch})
      message(STATUS "Backend ${name}: off")
      file(REMOVE ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR}/${name}.so)
      continue()
    endif()
    set(missing "")
    add_subdirectory(backends/${name})
    if(NOT missing)
      message(STATUS "Backend ${name}: on")
    elseif(${switch} STREQUAL "AUTO")
      message(STATUS "Backend ${name}: off, needs ${missing}")
    else()
      message(FATAL_ERROR "${switch} is ON, but the backend needs ${missing}")
    endif()
  endforeach()
endfunction()
