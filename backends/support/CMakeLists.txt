gemmbench_library(support SOURCES blas_mapping.cpp shared_library.cpp LINK gemmbench_api)
add_subdirectory(host_gemm)
