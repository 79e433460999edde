gemmbench_library(api SOURCES device.cpp export.cpp marshal.cpp LINK gemmbench_gemm)

# What a backend outside this tree builds against: find_package(gemmbench), gemmbench::backend.
include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/gemmbench)
add_library(gemmbench_backend_header INTERFACE)
set_target_properties(gemmbench_backend_header PROPERTIES EXPORT_NAME backend)
install(TARGETS gemmbench_backend_header EXPORT gemmbench COMPONENT development
        INCLUDES DESTINATION include)
install(EXPORT gemmbench NAMESPACE gemmbench:: FILE gemmbench-config.cmake
        DESTINATION ${package_dir} COMPONENT development)
write_basic_package_version_file(gemmbench-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gemmbench-config-version.cmake DESTINATION ${package_dir}
        COMPONENT development)
install(FILES gemmbench_backend.h DESTINATION include COMPONENT development)
