# Binaries compiled ahead of time, which `gemmbench --bundle NAME` runs without a compiler.

function(gemmbench_add_bundle name)
  string(TOUPPER GEMMBENCH_BUNDLE_${name} switch)
  set(${switch} "" CACHE STRING "Targets for which to bundle the ${name} backend's kernels")
  set(${switch}_ARGS "--catalog gemma --catalog mx"
      CACHE STRING "The problems and kernels of that bundle, as options of `gemmbench bundle`")
  if(NOT ${switch})
    return()
  endif()
  if(NOT TARGET gemmbench_backend_${name})
    message(FATAL_ERROR "${switch} is set, but the ${name} backend is not built")
  endif()
  list(JOIN ${switch} "," targets)
  separate_arguments(selection UNIX_COMMAND "${${switch}_ARGS}")
  set(data ${PROJECT_BINARY_DIR}/${GEMMBENCH_DATA_DIR})
  set(bundle ${data}/bundles/${name}.bundle)
  # Only the program knows each kernel's sources, so this always runs; its cache makes that quick.
  add_custom_target(
    bundle_${name} ALL
    COMMAND ${CMAKE_COMMAND} -E make_directory ${data}/bundles
    COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache
            $<TARGET_FILE:gemmbench> bundle --backend ${name} --target ${targets} ${selection}
            --reuse-binaries --output ${bundle}
    BYPRODUCTS ${bundle}
    COMMENT "Bundling ${name} kernels for ${targets}"
    VERBATIM)
  add_dependencies(bundle_${name} product)
  install(FILES ${bundle} DESTINATION ${GEMMBENCH_DATA_DIR}/bundles COMPONENT bundle_${name})
  message(STATUS "Bundle ${name}: ${targets}")
endfunction()

foreach(name IN LISTS GEMMBENCH_BACKENDS)
  gemmbench_add_bundle(${name})
endforeach()
