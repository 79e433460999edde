gemmbench_library(support SOURCES shared_library.cpp LINK gemmbench_api)
add_subdirectory(host_gemm)
