# Drivers for peers that gemmbench has no kernel for. compare.py builds those that it needs.
set(output ${PROJECT_BINARY_DIR}/peers)

add_executable(peer_ggml EXCLUDE_FROM_ALL ggml_driver.cpp)
gemmbench_hot_sources(SOURCES ggml_driver.cpp)
target_link_libraries(peer_ggml PRIVATE gemmbench_run)
set_target_properties(peer_ggml PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${output})

set(GEMMBENCH_EIGEN_DIR /usr/include/eigen3 CACHE PATH "The folder that holds Eigen/Core")
add_library(peer_eigen MODULE EXCLUDE_FROM_ALL eigen_module.cpp)
target_include_directories(peer_eigen SYSTEM PRIVATE ${GEMMBENCH_EIGEN_DIR})
target_link_libraries(peer_eigen PRIVATE gemmbench_support)
set_target_properties(peer_eigen PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${output})
# Eigen chooses its instructions when it is compiled, and would lose unfairly without these.
gemmbench_hot_sources(SOURCES eigen_module.cpp FLAGS -march=native -fwrapv)
