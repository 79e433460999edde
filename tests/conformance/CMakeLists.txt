# One CTest test in each tier for each backend that is built.
foreach(name IN LISTS GEMMBENCH_BACKENDS)
  if(TARGET gemmbench_backend_${name})
    set(suite "${CMAKE_CURRENT_SOURCE_DIR};--backend=${name}")
    add_pytest(conformance.${name} "${suite}" "not full" "")
    add_pytest(conformance.${name}.full "${suite}" full full)
    set_tests_properties(conformance.${name}.full PROPERTIES TIMEOUT 7200)
  endif()
endforeach()
