gemmbench_test(xe SOURCES host_test.cpp LINK gemmbench_xe)
add_dependencies(xe_test gemmbench_backend_xe)
set_source_files_properties(host_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            "LEVEL_ZERO_INCLUDE_DIR=\"${LEVEL_ZERO_INCLUDE_DIR}\"")
